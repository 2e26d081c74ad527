"""Replies: plain dictionaries, kept small because an agent pays for every byte on every turn."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from enum import IntEnum, auto
from typing import Any, NamedTuple, TypeVar

import orjson

Reply = dict[str, Any]
T = TypeVar("T")

MAX_CHARACTERS = 20_000
COUNT_CAP = 100
_PAGE_CHARACTERS = 18_000
_FETCH_PAGES_IT = "Text ending in … is cut, and long lists are too. fetch the task that each is about for all of it."


class _Rank(IntEnum):
    """In a reply that is too long, a field keeps all it can before any of a lower rank gets room."""

    BULK = auto()
    OTHER = auto()
    TASK_TEXT = auto()
    PEOPLES_WORDS = auto()


# What a person approves or chooses from, what binds every run, and what a program needs in order to go on.
_NEVER_CUT = frozenset(
    {"nextStep", "approvedStep", "step", "question", "options", "instructions", "projectInstructions"}
    | {"branch", "leaseToken", "nextCursor", "hint", "cut"}
)
# A field's rank applies to all that is inside it, but a person's comment always ranks as people's words.
_RANKS = {
    **dict.fromkeys(("artifacts", "claims", "learnings"), _Rank.BULK),
    **dict.fromkeys(("brief", "briefChanges"), _Rank.OTHER),
    **dict.fromkeys(
        ("task", "parent", "title", "description", "scope", "doneCheck", "evidence", "stopAt"), _Rank.TASK_TEXT
    ),
    **dict.fromkeys(("reworkNote", "answer", "answers", "unreadAnswers", "stops", "checklist"), _Rank.PEOPLES_WORDS),
}


class _Allowance(NamedTuple):
    characters: int
    """For each text."""
    entries: int
    """For each list."""


_ALLOWANCES = (
    *(_Allowance(characters, 1000) for characters in (20_000, 16_000, 12_000, 8000, 5000, 3000, 1000)),
    *(_Allowance(300, 50), _Allowance(120, 20), _Allowance(60, 5), _Allowance(60, 1)),
)


def iso(moment: date) -> str:
    if isinstance(moment, datetime):
        return moment.astimezone(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
    return moment.isoformat()


def to_json(value: object) -> bytes:
    return orjson.dumps(value, default=iso, option=orjson.OPT_PASSTHROUGH_DATETIME)


def lean(**fields: object) -> Reply:
    """The fields that are not empty. Zero and false are values."""
    return {name: value for name, value in fields.items() if value or (value is not None and value == 0)}


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def capped(count: int) -> int | str:
    """Counting stops early, so that it costs the same on any board."""
    return count if count <= COUNT_CAP else f"{COUNT_CAP}+"


def page(name: str, rows: Sequence[T], limit: int, show: Callable[[T], Reply], cursor: Callable[[T], object]) -> Reply:
    """Up to `limit` of `rows`, fewer if they are long. Fetch `limit + 1`, so that it can tell if more follow."""
    shown = [show(row) for row in rows[:limit]]
    while len(shown) > 1 and (size := len(to_json(shown))) > _PAGE_CHARACTERS:
        del shown[max(1, len(shown) * _PAGE_CHARACTERS // size) :]
    if len(shown) < len(rows):
        return {name: shown, "nextCursor": str(cursor(rows[len(shown) - 1]))}
    return {name: shown}


def size_of(value: object) -> int:
    """The characters that it takes up in a reply."""
    return len(to_json(value).decode())


def start_that_fits(text: str, room: int) -> str:
    part = text[:room]
    while part and (size := size_of(part)) > room:
        part = part[: len(part) * room // size]
    return part


def fitted(reply: Reply, limit: int = MAX_CHARACTERS, note: str = _FETCH_PAGES_IT) -> tuple[Reply, str]:
    """The reply and its JSON, shortened and marked `cut` if it would pass `limit`.

    It still passes the limit if the fields that are never cut do so by themselves.
    """
    text = to_json(reply).decode()
    if len(text) <= limit:
        return reply, text
    marked = reply | {"cut": note}
    allowed = dict.fromkeys(_Rank, _ALLOWANCES[-1])
    for rank in reversed(_Rank):
        for allowance in _ALLOWANCES:
            allowed[rank] = allowance
            if size_of(_shorten_fields(marked, allowed, None)) <= limit:
                break
    result = _shorten_fields(marked, allowed, None)
    return result, to_json(result).decode()


def _shorten_fields(fields: Reply, allowed: dict[_Rank, _Allowance], rank: _Rank | None) -> Reply:
    return {
        name: value if name in _NEVER_CUT else _shorten(value, allowed, rank or _RANKS.get(name))
        for name, value in fields.items()
    }


def _shorten(value: object, allowed: dict[_Rank, _Allowance], rank: _Rank | None) -> object:
    if isinstance(value, str):
        return clip(value, allowed[rank or _Rank.OTHER].characters)
    if isinstance(value, dict):
        return _shorten_fields(value, allowed, _rank_of(value, rank))
    if isinstance(value, list):
        kept = (each for at, each in enumerate(value) if at < allowed[_rank_of(each, rank) or _Rank.OTHER].entries)
        return [_shorten(each, allowed, rank) for each in kept]
    return value


def _rank_of(value: object, inherited: _Rank | None) -> _Rank | None:
    return _Rank.PEOPLES_WORDS if isinstance(value, dict) and value.get("byKind") == "person" else inherited
