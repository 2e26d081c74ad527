"""Which runners are online. It is worked out from the clock, so it needs no sweep."""

from datetime import datetime, timedelta

from app.core.forges import repo_key
from app.core.names import name_key, same_name
from app.db.tables.patches import Runner
from app.db.tables.tasks import Project
from app.db.transactions import Reading

# A runner reports every ten seconds.
OFFLINE_AFTER = timedelta(seconds=35)
ONLINE = f"(stopped_at IS NULL AND seen_at > %(now)s::timestamptz - interval '{OFFLINE_AFTER.seconds} seconds')"
# As a condition on `runners`.
REPLACED = """EXISTS (SELECT FROM runners later WHERE later.workspace_id = runners.workspace_id
    AND later.instance = runners.instance AND later.started_at > runners.seen_at)"""


def is_online(runner: Runner, now: datetime) -> bool:
    return runner.stopped_at is None and now - runner.seen_at < OFFLINE_AFTER


def takes_project(runner: Runner, project: Project | None) -> bool:
    """Whether its `--project`, or else its checkout's remotes, let it take this project's tasks."""
    if wanted := runner.project:
        return bool(
            project
            and (project.id == wanted or same_name(project.name, wanted) or project.repo_key == repo_key(wanted))
        )
    return project is None or runner.remotes is None or project.repo_key in (None, *runner.remotes)


def has_labels(runner: Runner, labels: list[str]) -> bool:
    return {name_key(label) for label in runner.labels} <= {name_key(label) for label in labels}


def would_take(runner: Runner, project: Project | None, labels: list[str], assignee_id: str | None) -> bool:
    return assignee_id in (None, runner.actor_id) and takes_project(runner, project) and has_labels(runner, labels)


def full_name(runner: Runner) -> str:
    return f"{runner.command} on {runner.machine}"


def online_runners(r: Reading) -> list[Runner]:
    return r.all(Runner, f"SELECT * FROM runners WHERE workspace_id = %(ws)s AND {ONLINE} AND NOT {REPLACED}")


def instance_ids(r: Reading, runner: Runner) -> list[str]:
    """The ids that it has had, one for each time that it was started."""
    same = "SELECT id FROM runners WHERE workspace_id = %(ws)s AND instance = %(instance)s"
    return r.values(str, same, instance=runner.instance)


def fault_key(runner: Runner) -> str:
    """Of the alert about a fault of its own."""
    return f"fault:{runner.instance}"


def offline_key(runner: Runner) -> str:
    """Of the alert that it is offline with work waiting."""
    return f"offline:{runner.instance}"
