"""A person pauses and resumes the workspace, a project or a runner."""

from typing import Annotated

from app.core.actors import Scope
from app.core.arguments import Name, Reference, WriteArgs, text
from app.core.catalogue import operation
from app.core.refusals import invalid, not_found
from app.core.replies import Reply, iso, lean
from app.db.events import EventType
from app.db.tables.base import Pause
from app.db.tables.patches import Runner
from app.db.tables.tasks import Project
from app.db.transactions import Change, Reading
from app.landing.rules.stalls import restart_stall_clocks
from app.runners.rules.pauses import add_pause, own_pause, paused_projects, remove_pause
from app.runners.rules.presence import REPLACED, instance_ids
from app.tasks.rules.references import find_project

# The id of a runner that has since been started again stands for the one that took its place.
_RUNNER = f"""SELECT * FROM runners WHERE workspace_id = %(ws)s AND NOT {REPLACED}
    AND instance = (SELECT instance FROM runners WHERE id = %(id)s)
    ORDER BY id = %(id)s DESC, started_at DESC LIMIT 1"""


class PauseTarget(WriteArgs):
    project_id: Reference | None = None
    runner_id: Name | None = None
    reason: Annotated[str, text(500)] | None = None


@operation(Scope.PERSON, "POST /pause")
def pause(c: Change, args: PauseTarget) -> Reply:
    """Let nothing start or land in a project, on a runner or, with neither, in the workspace. Live runs go on."""
    project_id, runner = _target(c, args)
    runner_id = runner.id if runner else None
    earlier = own_pause(c, project_id=project_id, runner_id=runner_id)
    if not earlier or args.reason not in (None, earlier["reason"]):
        remove_pause(c, project_id=project_id, runner_id=runner_id)
        new = Pause(projectId=project_id, runnerId=runner_id, reason=args.reason, by=c.actor.name, at=iso(c.now))
        add_pause(c, new)
        c.event(EventType.PAUSED, projectId=project_id, runnerId=runner_id, reason=args.reason)
    return show_pauses(c)


@operation(Scope.PERSON, "POST /resume")
def resume(c: Change, args: PauseTarget) -> Reply:
    """Lift the pause of a project, a runner or, with neither, the workspace."""
    project_id, runner = _target(c, args)
    runner_id = runner.id if runner else None
    if runner and runner.retry_at:  # A resumed runner tries again at once, even after a fault of its own.
        c.update(Runner, runner, retry_at=min(c.now, runner.retry_at))
    if remove_pause(c, project_id=project_id, runner_id=runner_id):
        restart_stall_clocks(c, project_id)
        c.event(EventType.RESUMED, projectId=project_id, runnerId=runner_id, reason=args.reason)
    for earlier in instance_ids(c, runner) if runner else []:
        remove_pause(c, runner_id=earlier)
    return show_pauses(c)


def show_pauses(r: Reading) -> Reply:
    ids = paused_projects(r)
    projects = r.all(Project, "SELECT * FROM projects WHERE id = ANY(%(ids)s::text[])", ids=ids) if ids else []
    names = {project.id: project.name for project in projects}
    return {"pauses": [lean(**each, project=names.get(each["projectId"] or "")) for each in r.workspace.pauses]}


def _target(c: Change, args: PauseTarget) -> tuple[str | None, Runner | None]:
    if args.project_id and args.runner_id:
        raise invalid("runnerId", "A pause covers a project or a runner, not both.", "Send one of them, or neither.")
    if not args.runner_id:
        return find_project(c, args.project_id).id if args.project_id else None, None
    if (runner := c.one(Runner, _RUNNER, id=args.runner_id)) is None:
        raise not_found("runnerId", "There is no such runner.", "Use an id from list_runners, or `dibs runners`.")
    return None, runner
