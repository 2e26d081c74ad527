"""Giving a task back."""

from app.claims.lease_args import UnderLease
from app.claims.rules.leases import lease_lost
from app.claims.rules.runs import give_back, run_and_task
from app.core.actors import Scope
from app.core.arguments import Note
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.replies import Reply
from app.db.enums import Ending
from app.db.events import EventType
from app.db.tables.runs import Run
from app.db.transactions import Change


class ReleaseTask(UnderLease):
    note: Note | None = None


@operation(Scope.WRITE, "POST /runs/release", grouped=True)
def release_task(c: Change, args: ReleaseTask) -> Reply:
    """Give a task back unfinished, with a note for whoever takes it next."""
    run, task = run_and_task(c, args.lease_token, args.run_id)
    if run.result and run.ending == Ending.RELEASED and run.end_note == args.note:
        return run.result
    if run.ended_at:
        raise lease_lost(run, task)
    c.event(EventType.RELEASED, task.number, runId=run.id, note=args.note)
    give_back(c, task, run, Ending.RELEASED, args.note)
    result = {"id": task_id(task.number), "state": task.state}
    c.update(Run, run, result=result)
    return result
