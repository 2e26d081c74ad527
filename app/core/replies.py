"""Replies: plain dictionaries, kept small because an agent pays for every byte on every turn."""

from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from typing import Any, TypeVar

import orjson

Reply = dict[str, Any]
T = TypeVar("T")

MAX_CHARACTERS = 20_000
COUNT_CAP = 100
_PAGE_CHARACTERS = 18_000
_FETCH_PAGES_IT = "Text ending in … is cut; fetch pages it."
# Tried in turn on a reply that is too long: (characters a text, entries a list).
_TIGHTER = ((8000, 200), (3000, 200), (1000, 200), (300, 50), (120, 20), (60, 5), (60, 1))


def iso(moment: date) -> str:
    if isinstance(moment, datetime):
        return moment.astimezone(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
    return moment.isoformat()


def to_json(value: object) -> bytes:
    return orjson.dumps(value, default=iso, option=orjson.OPT_PASSTHROUGH_DATETIME)


def lean(**fields: Any) -> Reply:
    """The fields that are not empty. Zero and false are values."""
    return {name: value for name, value in fields.items() if value or isinstance(value, int | float)}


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


def fitted(reply: Reply, limit: int = MAX_CHARACTERS, note: str = _FETCH_PAGES_IT) -> tuple[Reply, str]:
    """The reply and its JSON, shortened and marked `cut` if it would pass `limit`."""
    result, text = reply, to_json(reply).decode()
    for characters, entries in _TIGHTER:
        if len(text) <= limit:
            break
        result = {**_shorten(reply, characters, entries), "cut": note}
        text = to_json(result).decode()
    return result, text


def _shorten(value: Any, characters: int, entries: int) -> Any:
    if isinstance(value, str):
        return clip(value, characters)
    if isinstance(value, dict):
        return {name: _shorten(each, characters, entries) for name, each in value.items()}
    if isinstance(value, list):
        return [_shorten(each, characters, entries) for each in value[:entries]]
    return value
