"""Making a template's copy ahead of its time."""

from app.claims.rules.fencing import refuse_trashed
from app.core.actors import Scope
from app.core.arguments import TaskId, WriteArgs
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import invalid
from app.core.replies import Reply
from app.db.transactions import Change
from app.schedules.rules.copies import make_copies, unfinished_copies
from app.tasks.fields import write_reply
from app.tasks.rules.loading import load_task


class RunNow(WriteArgs):
    id: TaskId


@operation(Scope.PERSON, "POST /tasks/{id}/run-now", tool=False)
def run_now(c: Change, args: RunNow) -> Reply:
    """Put a copy of a repeating task in Todo now. Its next time stays as it is."""
    template = load_task(c, args.id)
    refuse_trashed(template)
    name = task_id(template.number)
    if not template.repeat:
        raise invalid("id", f"{name} does not repeat.", "Name a task that has repeat.")
    if copy := unfinished_copies(c, [template.number]).get(template.number):
        message = f"{task_id(copy)}, the last copy of {name}, is unfinished."
        raise invalid("id", message, "Finish it or move it to the trash first.", copyId=task_id(copy))
    [made] = make_copies(c, [template])
    return write_reply(load_task(c, made.number))
