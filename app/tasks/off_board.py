"""What trashing and archiving a task have in common."""

from app.claims.rules.fencing import Permit, TaskWrite, object_to
from app.claims.rules.runs import end_run, withdraw
from app.core.arguments import TaskId
from app.db.enums import Ending, State
from app.db.events import EventType
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.tasks.move import ITEM_STATES
from app.tasks.rules.placing import AWAITING
from app.tasks.rules.writing import change_task


class OneTask(TaskWrite):
    unlisted = TaskWrite.unlisted | {"expectedVersion"}

    id: TaskId


def take_off_board(c: Change, task: Task, allowed: Permit, event: EventType, changes: TaskChanges) -> None:
    """Its run and Inbox items end here, so a task that had any goes back to Todo, which needs none."""
    run_id, had_item = task.run_id, task.state in ITEM_STATES
    why = f"{c.actor.name} {event} the task."
    if run := allowed.own_run:
        object_to(c, task.number, run.step and "Only a person can trash a task whose approved step has begun.")
        end_run(c, task, run, Ending.RELEASED, why)
    withdraw(c, task, why)
    if run_id or task.state in AWAITING:
        changes = changes | {"state": State.TODO}
    change_task(c, task, **changes)
    c.event(event, task.number, endedRun=run_id, withdrewItem=had_item or None, override=allowed.override)
