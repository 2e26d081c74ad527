"""Telling a person that their runner is offline while work waits for it."""

from contextlib import suppress
from datetime import timedelta

from app.change import change
from app.claims.rules.limits import Limits
from app.claims.rules.readiness import TaskFilter, next_ready
from app.core.actors import Caller
from app.core.ids import task_id
from app.core.refusals import Refusal
from app.db.outbox import chore
from app.db.sql import database
from app.db.tables.patches import Runner
from app.db.tables.runs import ACTIVE_ALERT
from app.db.tables.tasks import Project, Task
from app.db.transactions import Change
from app.inbox.rules.alerts import raise_alert
from app.runners.rules.presence import REPLACED, full_name, offline_key, online_runners, takes_project, would_take

TELL_AFTER = timedelta(minutes=2)
GIVE_UP_AFTER = timedelta(days=1)

# Just after an outage of the server, every runner looks offline.
_GONE = f"""SELECT * FROM runners WHERE seen_at BETWEEN dibs_now() - %(give_up)s AND dibs_now() - %(after)s
    AND slots > 0 AND (stopped_at IS NULL OR interrupted) AND NOT {REPLACED}
    AND NOT EXISTS (SELECT FROM uptime WHERE since > dibs_now() - interval '30 seconds')
    AND NOT EXISTS (SELECT FROM items WHERE workspace_id = runners.workspace_id AND {ACTIVE_ALERT}
        AND alert_key = 'offline:' || runners.instance)"""


@chore
def alert_offline_runners() -> None:
    with database() as sql:
        gone = sql.all(Runner, _GONE, after=TELL_AFTER, give_up=GIVE_UP_AFTER)
    for runner in gone:
        # As its connection, to see the queue as it would. One that was removed is refused, and nobody need be told.
        with suppress(Refusal), change(Caller(runner.workspace_id, runner.actor_id)) as c:
            if task := _left_waiting(c, runner):
                raise_alert(
                    c,
                    key=offline_key(runner),
                    title=f"The runner {full_name(runner)} is offline, and work is waiting",
                    message=f"{task_id(task.number)} is ready, and no other runner would take it. "
                    f"Wake {runner.machine}, or start `dibs run` there again.",
                    raised_by_id=runner.actor_id,
                    raised_by=runner.name,
                )


def _left_waiting(c: Change, runner: Runner) -> Task | None:
    projects = {each.id: each for each in c.all(Project, "SELECT * FROM projects WHERE workspace_id = %(ws)s")}
    own = tuple(key for key in (*projects, None) if takes_project(runner, projects.get(key or "")))
    wanted = Limits(c, runner.id).narrow(TaskFilter(own, runner.labels or None))
    if not own or isinstance(wanted, Refusal):
        return None
    online = [each for each in online_runners(c) if each.slots]
    if any(each.instance == runner.instance for each in online):  # It has come back just now.
        return None
    for task in next_ready(c, wanted, 20):
        project = projects.get(task.project_id or "")
        if not any(would_take(each, project, task.labels, task.assignee_id) for each in online):
            return task
    return None
