"""The board."""

from dataclasses import dataclass

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.db.tables.base import BoardColumn
from app.db.transactions import Reading
from app.http.pages.board.card_rows import CARD_COLUMNS, CardRow
from app.http.pages.board.cards import Card, as_cards
from app.http.pages.board.choices import choices
from app.http.pages.board.filters import asked_number, filtered, filters
from app.http.pages.shell import page_reading
from app.tasks.ordering import column_order

routes = Blueprint("board", __name__)

ROWS = 50
MAX_ROWS = 1000
_COUNTED_WHEN_FILTERED = 200  # A filter has to read each task that it counts.

_CREW = """
    SELECT count(*) AS working, EXISTS (SELECT FROM tasks WHERE workspace_id = %(ws)s AND number <= %(few)s
                                        AND fencing > 0) AS begun
    FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL
"""
_FEW_TASKS = 3
_RECENT_TASKS = 20
# Materialised, so that Postgres reads the few newest tasks, and never a long column.
_JUST_ADDED = """
    WITH tasks AS MATERIALIZED (SELECT * FROM tasks WHERE workspace_id = %(ws)s AND number > %(first)s)
    SELECT number, title {} AND number <> ALL(%(shown)s::int[]) AND created_at > %(now)s::timestamptz - interval '2 min'
      AND (SELECT actor_id FROM events WHERE task = t.number AND workspace_id = %(ws)s ORDER BY seq LIMIT 1) = %(me)s
    ORDER BY number DESC LIMIT 3"""


@dataclass(frozen=True, slots=True)
class Added:
    number: int
    title: str


@dataclass(frozen=True, slots=True)
class Column:
    id: str
    name: str
    kind: str
    cards: list[Card]
    count: str
    next: int | None
    """The first task that is not shown."""
    added: list[Added]
    """What this person has just added, further down than the column is shown."""


@dataclass(frozen=True, slots=True)
class _Shown:
    rows: list[CardRow]
    count: str
    next: int | None
    added: list[Added]


@dataclass(frozen=True, slots=True)
class _Crew:
    working: int
    begun: bool


@routes.get("/")
def home() -> ResponseReturnValue:
    return redirect("/inbox" if "Mobi" in request.user_agent.string else "/board")


@routes.get("/board")
def board() -> str:
    rows = asked_number("rows", ROWS, MAX_ROWS)
    with page_reading() as r:
        where, params = filtered(r, request.args)
        parts = [_top_of(r, column, rows, where, params) for column in r.workspace.columns]
        cards = iter(as_cards(r, [row for part in parts for row in part.rows]))
        columns = [
            Column(
                column["id"],
                column["name"],
                column["kind"],
                [next(cards) for _ in part.rows],
                part.count,
                part.next,
                part.added,
            )
            for column, part in zip(r.workspace.columns, parts, strict=True)
        ]
        crew = r.only(_Crew, _CREW, few=_FEW_TASKS)
        context = {
            "choices": choices(r),
            "working": crew.working,
            "welcome": r.workspace.last_task <= _FEW_TASKS and not crew.begun,
            "mcp_url": r.link("/api/mcp"),
        }
    more = min(rows + ROWS, MAX_ROWS) if rows < MAX_ROWS else None
    return render_template("board/board.html", columns=columns, more=more, **context)


def _top_of(r: Reading, column: BoardColumn, rows: int, where: str, params: dict[str, object]) -> _Shown:
    condition, order = column_order(column)
    in_column, column_id = f"FROM tasks t WHERE {where} AND t.column_id = %(column)s", column["id"]
    source = f"{in_column} AND {condition} ORDER BY {order} LIMIT %(limit)s"
    cards = r.all(CardRow, f"SELECT {CARD_COLUMNS} {source}", column=column_id, limit=rows + 1, **params)
    count, following, added = len(cards), None, []
    most = max(rows, _COUNTED_WHEN_FILTERED) if filters() else MAX_ROWS
    if count > rows:
        following = cards.pop().number
        count = r.count(f"SELECT count(*) FROM (SELECT {source}) t", column=column_id, limit=most + 1, **params)
        recent = {"first": r.workspace.last_task - _RECENT_TASKS, "shown": [card.number for card in cards]}
        added = r.all(Added, _JUST_ADDED.format(in_column), column=column_id, me=r.actor.self_id, **recent, **params)
    shown = f"{most:,}+" if count > most else f"{count:,}"
    return _Shown(cards, shown, following, added)
