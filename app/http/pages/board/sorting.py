"""The orders in which a table can show tasks."""

from collections.abc import Iterator

from app.db.tables.tasks import TITLE_ORDER
from app.db.transactions import Reading
from app.http.pages.board.card_rows import CARD_COLUMNS, CardRow
from app.http.pages.board.cards import Card, as_cards

_NEWEST = "number DESC"
ORDERS = {
    "newest": _NEWEST,
    "title": f"{TITLE_ORDER}, {_NEWEST}",
    "priority": f"priority, {_NEWEST}",
    "due": f"due_at, {_NEWEST}",
    "trashed": f"trashed_at DESC, {_NEWEST}",
}
# These say what to do next, so finished tasks go last. Their indexes leave out tasks that have no such value.
_URGENCY = {"priority": "priority", "due": "due_at"}


def sorted_cards(r: Reading, where: str, sort: str, skip: int, limit: int, **params: object) -> list[Card]:
    rows: list[CardRow] = []
    for part, order in _parts(sort):
        these = f"FROM tasks t WHERE {where} AND {part}"
        found = r.all(
            CardRow,
            f"SELECT {CARD_COLUMNS} {these} ORDER BY {order} OFFSET %(skip)s LIMIT {limit:d}",
            skip=skip,
            **params,
        )
        if len(rows := rows + found) >= limit:
            break
        skip = 0 if found or not skip else skip - r.count(f"SELECT count(*) {these}", **params)
    return as_cards(r, rows[:limit])


def _parts(sort: str) -> Iterator[tuple[str, str]]:
    if not (column := _URGENCY.get(sort)):
        yield "true", ORDERS[sort]
        return
    for state in ("finished_at IS NULL", "finished_at IS NOT NULL"):
        yield f"{state} AND {column} IS NOT NULL", ORDERS[sort]
        yield f"{state} AND {column} IS NULL", _NEWEST
