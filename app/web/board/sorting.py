"""The orders in which a table can show tasks."""

from typing import Any

from app.store.tables.tasks import TITLE_ORDER
from app.store.transactions import Reading
from app.web.board.cards import CARD_COLUMNS, dressed

_NEWEST = "number DESC"
ORDERS = {
    "newest": _NEWEST,
    "title": f"{TITLE_ORDER}, {_NEWEST}",
    "priority": f"priority, {_NEWEST}",
    "due": f"due_at, {_NEWEST}",
    "trashed": f"trashed_at DESC, {_NEWEST}",
}
# Their indexes leave out the tasks that have none, so those are read apart.
_OPTIONAL = {"priority": "priority", "due": "due_at"}


def sorted_cards(r: Reading, where: str, sort: str, skip: int, limit: int, **params: Any) -> list[Any]:
    order, column = ORDERS[sort], _OPTIONAL.get(sort)
    parts = {f"{column} IS NOT NULL": order, f"{column} IS NULL": _NEWEST} if column else {"true": order}
    firsts = " UNION ALL ".join(
        f"(SELECT {CARD_COLUMNS} FROM tasks t WHERE {where} AND {part} ORDER BY {by} LIMIT %(end)s)"
        for part, by in parts.items()
    )
    statement = f"SELECT * FROM ({firsts}) t ORDER BY {order} OFFSET %(skip)s LIMIT {limit:d}"
    return dressed(r, r.all(statement, skip=skip, end=skip + limit, **params))
