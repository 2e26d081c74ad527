"""Which tasks can repeat. A template is never done, so nothing may depend on it, and its subtasks would not repeat."""

from app.core.ids import task_id
from app.core.refusals import invalid
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.tasks.rules.placing import AWAITING

_A_DEPENDENT = """SELECT t.number FROM dependencies d
    JOIN tasks t ON (t.workspace_id, t.number) = (d.workspace_id, d.task)
    WHERE d.depends_on = %(task)s AND d.workspace_id = %(ws)s AND t.finished_at IS NULL AND t.trashed_at IS NULL
    LIMIT 1"""


def refuse_unfit_template(r: Reading, number: int) -> None:
    """Call once the task's `repeat` and links are written."""
    task = r.only(Task, "SELECT * FROM tasks WHERE workspace_id = %(ws)s AND number = %(task)s", task=number)
    name = task_id(number)
    if task.finished_at:
        raise invalid("repeat", f"{name} is finished, so it would make no copies.", "Put it in Backlog or Todo.")
    if task.run_id or task.approved_step or task.state in AWAITING:
        raise invalid("repeat", f"{name} is being worked on.", "Make a new task that repeats, or end the work first.")
    if task.open_subtasks:
        raise invalid("repeat", f"{name} has subtasks, which are not copied.", "Set repeat on each subtask instead.")
    if dependent := r.value(int, _A_DEPENDENT, task=number):
        message = f"{task_id(dependent)} depends on {name}, and a task that repeats is never done."
        raise invalid("repeat", message, "Remove that dependency first.")
