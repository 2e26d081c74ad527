"""Subtasks follow their parent into another project, so that its instructions and review rule cover them too."""

from app.db.enums import State
from app.db.events import EventType, differences
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.landing.rules.late_review import review_if_landing
from app.tasks.rules.loading import TASK, describe, load_task
from app.tasks.rules.placing import AWAITING
from app.tasks.rules.resources import resource_conflict
from app.tasks.rules.writing import change_tasks

# A subtask that was filed elsewhere stays there, with all that is below it.
_UNFINISHED_BELOW = f"""
    WITH RECURSIVE below(number) AS (
        SELECT %(task)s::int
        UNION SELECT s.number FROM below, LATERAL (
            SELECT number FROM tasks WHERE parent = below.number AND workspace_id = %(ws)s
                AND project_id IS NOT DISTINCT FROM %(project)s::text OFFSET 0) s)
    {TASK} WHERE t.workspace_id = %(ws)s AND t.number = ANY(ARRAY(TABLE below)) AND t.number <> %(task)s
        AND t.finished_at IS NULL ORDER BY t.number"""


def take_subtasks_along(c: Change, parent: Task, old_project: str | None) -> None:
    """Call once the parent has moved. They leave the project that it left, so its safeguards have spoken for them."""
    subtasks = c.all(Task, _UNFINISHED_BELOW, task=parent.number, project=old_project)
    if c.actor.is_agent:
        subtasks = [task for task in subtasks if _is_free(task)]
    change_tasks(c, [task.number for task in subtasks], project_id=parent.project_id)
    names = ("projectId", "project")
    moved = {name: describe(parent).get(name) for name in names}
    for task in subtasks:
        if task.run_id and (conflict := resource_conflict(c, load_task(c, task.number))):
            raise conflict
        changes = differences({name: describe(task).get(name) for name in names}, moved)
        c.event(EventType.UPDATED, task.number, changes=changes)
        if task.state == State.LANDING:
            review_if_landing(c, load_task(c, task.number))


def _is_free(task: Task) -> bool:
    """Whether an agent could edit it with no lease."""
    return not (task.run_id or task.state in AWAITING or task.approved_step or task.repeat)
