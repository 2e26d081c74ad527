"""The order of the cards in a column. Todo's is the order in which agents are handed them."""

from dataclasses import dataclass
from datetime import UTC, datetime

from app.core.refusals import invalid
from app.db.enums import ColumnKind, Priority
from app.db.tables.base import BoardColumn
from app.db.tables.tasks import ON_BOARD, TODO_ORDER, Task
from app.db.transactions import Change
from app.tasks.rules.loading import load_task
from app.tasks.rules.writing import shift_up

_NEVER = datetime.max.replace(tzinfo=UTC)
_OTHERS = f"workspace_id = %(ws)s AND column_id = %(column)s AND {ON_BOARD} AND number <> %(task)s"


@dataclass(frozen=True, order=True, slots=True)
class Rank:
    """What comes before position in `TODO_ORDER`. The lower goes first."""

    is_new_work: bool
    priority: int
    due_at: datetime


def rank_of(task: Task, column: BoardColumn) -> Rank:
    """The rank that it has in that column, or will have there. Outside Todo, all are equal."""
    if column["kind"] != ColumnKind.TODO:
        return Rank(True, 0, _NEVER)
    has_follow_up = task.follow_up is not None and task.column_id == column["id"]
    return Rank(not has_follow_up, list(Priority).index(task.priority or Priority.MEDIUM), task.due_at or _NEVER)


def column_order(column: BoardColumn) -> tuple[str, str]:
    """A condition on `tasks t` and an order, which together name the column's index."""
    if column["kind"] == ColumnKind.TODO:
        return "t.state = 'todo'", ", ".join(TODO_ORDER)
    return "true", "t.position, t.number"


def position_between(c: Change, task: Task, column: BoardColumn, above: int | None, below: int | None) -> float | None:
    """As near to those two cards as the task's rank allows. None if neither is named."""
    upper, lower = _neighbour(c, task, column, above, "afterId"), _neighbour(c, task, column, below, "beforeId")
    rank = rank_of(task, column)
    others: dict[str, object] = {"column": column["id"], "task": task.number}
    if lower and rank_of(lower, column) == rank:
        return _just_before(c, lower.position, others)
    if upper and rank_of(upper, column) == rank:
        query = f"SELECT min(position) FROM tasks WHERE {_OTHERS} AND position > %(p)s"
        following = c.value(float, query, p=upper.position, **others)
    # Its rank keeps it from going that high, so it goes first among its own rank.
    elif lower and rank_of(lower, column) < rank:
        following = c.value(float, f"SELECT min(position) FROM tasks WHERE {_OTHERS}", **others)
    elif upper or lower:
        following = None
    else:
        return None
    return float(c.next_seq) if following is None else _just_before(c, following, others)


def out_of_order(rank: Rank, column: BoardColumn, above: Task | None, below: Task | None) -> Task | None:
    """The neighbour that keeps a task of this rank from being placed between the two."""
    if below and rank_of(below, column) < rank:
        return below
    return above if above and rank < rank_of(above, column) else None


def _neighbour(c: Change, task: Task, column: BoardColumn, number: int | None, field: str) -> Task | None:
    if number is None or number == task.number:
        return None
    other = load_task(c, number, field)
    if other.column_id != column["id"] or other.trashed_at or other.archived_at:
        raise invalid(field, f"That card is not in {column['name']}.", "Name one that is, or none.")
    return other


def _just_before(c: Change, below: float, others: dict[str, object]) -> float:
    earlier = f"{_OTHERS} AND position < %(p)s"
    above = c.value(float, f"SELECT max(position) FROM tasks WHERE {earlier}", p=below, **others)
    between = below - 1 if above is None else (above + below) / 2
    if between in (above, below):  # No float fits between the two, so widen the gap.
        shift_up(c, c.values(int, f"SELECT number FROM tasks WHERE {earlier}", p=below, **others))
        between = below - 0.5
    return between
