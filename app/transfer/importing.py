"""From a file's bytes to its report. All that is slow happens before the workspace is locked."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from app.change import change, reading
from app.claims.rules.fencing import LoggedRefusal, breaches_are_refused, log_breach, needs_lease
from app.core.actors import Actor, Caller, Scope
from app.core.refusals import Code
from app.core.replies import Reply
from app.db.tables.tasks import Project
from app.db.transactions import Change, Reading
from app.transfer import drafts
from app.transfer.backlog import Backlog
from app.transfer.options import Options
from app.transfer.plan import Plan
from app.transfer.readers.recognise import read
from app.transfer.workspace.arrival import Arrival
from app.transfer.workspace.document import checked
from app.transfer.workspace.files import stored_files
from app.transfer.workspace.writing import write_arrival
from app.transfer.write import write


def authorize(actor: Actor) -> None:
    actor.require(Scope.WRITE, "Importing")


def import_file(
    caller: Caller,
    data: bytes,
    options: Options,
    progress: Callable[[int], None],
    on_written: Callable[[Change, Reply, list[int]], None],
) -> Reply:
    """All or nothing. `on_written` runs in the import's own transaction, with the tasks to index."""
    with reading(caller) as r:
        authorize(r.actor)
        people = drafts.members(r)
        options = options.model_copy(update={"time_zone": options.time_zone or r.workspace.time_zone})
    progress(5)
    found = read(data, options)
    progress(30)
    planner: Callable[[Reading], Plan | Arrival]
    files: AbstractContextManager[None] = nullcontext()
    if isinstance(found, Backlog):
        prepared = [drafts.draft(item, found, people) for item in found.items]
        planner = partial(Plan, backlog=found, drafts=prepared, options=options)
    else:
        document = checked(found)
        planner = partial(Arrival, document=document, people=people)
        files = stored_files(caller.workspace_id, document)
    progress(45)
    if options.dry_run:
        with reading(caller) as r:
            return _allowed(r, planner(r)).report().reply(dry_run=True)
    with files, change(caller) as c:
        authorize(c.actor)
        c.silent = True
        plan = _allowed(c, planner(c))
        written = write(c, plan) if isinstance(plan, Plan) else write_arrival(c, plan)
        reply = plan.report().reply(dry_run=False)
        on_written(c, reply, written)
    return reply


def _allowed(r: Reading, plan: Plan | Arrival) -> Plan | Arrival:
    """An agent may bring work that was finished elsewhere, but may not use that to skip a review.

    A task that is being verified or landed reaches Done by itself.
    """
    finishing = [task for task in plan.placed() if task.get("state") in ("done", "verifying", "landing")]
    if not (finishing and r.actor.is_agent):
        return plan
    hint = "A person can import it, in the browser."
    projects = {task.get("project_id") for task in finishing}
    for project in r.all(Project, "SELECT * FROM projects WHERE workspace_id = %(ws)s AND needs_review"):
        if project.id in projects:
            message = f"The file puts finished tasks in {project.name}, whose work needs review."
            raise LoggedRefusal(None, Code.FORBIDDEN, message, hint)
    if needs_lease(r, takes_work=False):
        message = "The file puts tasks in Done, which needs a lease."
        if breaches_are_refused():
            raise LoggedRefusal(None, Code.LOCK_REQUIRED, message, hint)
        if isinstance(r, Change):
            log_breach(r, None, Code.LOCK_REQUIRED, message)
    return plan
