"""Where a task sits. Every change of state passes through `place`, which keeps what derives from it true."""

from collections.abc import Iterable
from typing import Any

from app.db.tables.base import Json
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.tasks.rules import ancestors

KINDS = ("backlog", "todo", "doing", "done")
DEFAULT_COLUMNS = [{"id": kind, "name": kind.title(), "kind": kind} for kind in KINDS]
KIND_OF = {kind: kind for kind in KINDS} | {
    "waiting": "doing",
    "verifying": "doing",
    "review": "doing",
    "dropped": "done",
}
# The task waits for a person's word, or for its checks.
AWAITING = ("waiting", "verifying", "review")
NO_FOLLOW_UP = dict.fromkeys(("follow_up", "follow_up_for", "approved_step", "approved_until", "offered_until"))

_RETIRE_ANSWERS = """UPDATE items SET retired_at = %(now)s
    WHERE task = %(task)s AND workspace_id = %(ws)s AND verdict = 'answer' AND retired_at IS NULL"""
_RECOUNT = """
    UPDATE tasks t SET
        blockers = (SELECT count(*) FROM dependencies d, LATERAL (
                        SELECT state FROM tasks WHERE workspace_id = d.workspace_id AND number = d.depends_on LIMIT 1) b
                    WHERE d.task = t.number AND d.workspace_id = t.workspace_id AND b.state <> 'done'),
        open_subtasks = (SELECT count(*) FROM tasks s WHERE s.parent = t.number AND s.workspace_id = t.workspace_id
                         AND coalesce(s.finished_at, s.trashed_at, s.archived_at) IS NULL)
    WHERE t.workspace_id = %(ws)s AND t.number = ANY({})
"""
_COUNT_SUBTASKS = """UPDATE tasks SET open_subtasks = open_subtasks + %(by)s::int
    WHERE workspace_id = %(ws)s AND number = %(number)s"""
_RECOUNT_THESE = _RECOUNT.format("%(numbers)s::int[]")
_RECOUNT_DEPENDENTS = _RECOUNT.format(ancestors.DEPENDENTS)


def first_column(r: Reading, kind: str) -> Json:
    return next(column for column in r.workspace.columns if column["kind"] == kind)


def edit(c: Change, task: Task, **values: Any) -> None:
    """Write fields that a caller can see, so the version moves on."""
    amend(c, task, version=task.version + 1, updated_at=c.now, **values)


def amend(c: Change, task: Task, **values: Any) -> None:
    """Write fields, and keep the parent's count of open subtasks, and whether the task's own subtasks wait, true."""
    was, stood = holds_up(task), _standing(task)
    c.update(Task, task, **values)
    if (now := holds_up(task)) != was:
        count_subtasks(c, was, -1)
        count_subtasks(c, now, 1)
    if _standing(task) != stood:
        ancestors.refresh_below(c, task)


def _standing(task: Task) -> tuple[bool, bool, bool]:
    """What decides whether a task keeps its subtasks waiting."""
    return bool(task.trashed_at), task.state == "dropped", bool(task.blockers and not task.finished_at)


def holds_up(task: Task) -> int | None:
    """The parent that waits for this task, if one does."""
    return None if task.finished_at or task.trashed_at or task.archived_at else task.parent


def count_subtasks(c: Change, parent: int | None, more: int) -> None:
    """A parent may have thousands, so they are not counted afresh."""
    if parent:
        c.defer(_COUNT_SUBTASKS, by=more, number=parent)


def place(c: Change, task: Task, state: str, **values: Any) -> None:
    """Put the task in `state`, and in a column of that kind unless `values` names one."""
    kind, was = KIND_OF[state], task.state
    derived: dict[str, Any] = {}
    if kind != KIND_OF[was]:
        derived["column_id"] = first_column(c, kind)["id"]
    if kind == "done":
        derived |= NO_FOLLOW_UP | {"rework_note": None, "has_answers": False, "fruitless_runs": 0}
        derived |= {"finished_at": c.now, "position": -float(c.next_seq)}  # The latest is on top.
        if task.has_answers:
            c.defer(_RETIRE_ANSWERS, task=task.number)
    elif task.finished_at:
        derived |= {"finished_at": None, "archived_at": None}
    if kind in ("backlog", "todo"):
        derived |= without_claimant(task)
    edit(c, task, state=state, **(derived | values))
    if task.has_dependents and (state == "done") != (was == "done"):
        c.defer(_RECOUNT_DEPENDENTS, number=task.number)
        ancestors.refresh_below_dependents(c, task)


def without_claimant(task: Task) -> dict[str, None]:
    """An assignment that came only from starting the task does not outlast the attempt."""
    return dict.fromkeys(("assignee_id", "assigned_by")) if task.assigned_by == "claim" else {}


def recount(c: Change, numbers: Iterable[int | None]) -> None:
    """Bring these tasks' counts of blockers and open subtasks up to date, after their links changed."""
    if present := [number for number in numbers if number]:
        c.defer(_RECOUNT_THESE, numbers=present)
        ancestors.refresh_from(c, present)
