"""The formats that trackers.toml gives to columns. Each rewrites a cell as a plain table would spell it."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from pydantic import JsonValue

from app.core.refusals import Refusal
from app.transfer.readers.amounts import whole
from app.transfer.readers.described.html_text import to_markdown
from app.transfer.readers.records import Record, parse
from app.transfer.readers.table import Row

_HTML_TAG = re.compile(r"</[a-zA-Z]|<(?:br|img)\b")
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?")
_AT_4_AM = re.compile(r"\b0?4:00:00(?!\sPM)")


def json_in(text: str) -> JsonValue:
    """None if the cell is not JSON."""
    with suppress(Refusal):
        return next(iter(parse(text)), None)
    return None


def _html(text: str, _row: Row) -> str:
    with suppress(ValueError):  # A character reference with thousands of digits.
        return to_markdown(text) if _HTML_TAG.search(text) else text
    return text


def _day(text: str, _row: Row) -> str:
    """ClickUp keeps a date without a time as 4 am in its author's zone. Nine hours on, it is that day in UTC too."""
    if not _UNIX_TIME.fullmatch(text):
        return text
    return (datetime.fromtimestamp(int(text[:10]), UTC) + timedelta(hours=9)).date().isoformat()


def _checklists(text: str, _row: Row) -> str:
    lists = Record(json_in(text))
    return "\n".join(f"- {entry}" for name in lists.raw for entry in lists.texts(name, "name")) or text


def _links(text: str, _row: Row) -> str:
    files = Record({"files": json_in(text)}).records("files")
    return ", ".join(f"[{file.text('title', 'url')}]({file.text('url')})" for file in files) or text


FORMATS: dict[str, Callable[[str, Row], str]] = {
    "html": _html,
    "day": _day,
    "day if at 4 am": lambda text, row: _day(text, row) if _AT_4_AM.search(row.get("Due Date Text")) else text,
    "json checklists": _checklists,
    "json links": _links,
    "[list]": lambda text, _: text.removeprefix("[").removesuffix("]").replace('"', ""),
    "name (id)": lambda text, _: re.sub(r" \(\d+\)$", "", text),
    "escaped line breaks": lambda text, _: text if "\n" in text else text.replace("\\n", "\n"),
    "milliseconds": lambda text, _: f"{whole(text)[:-3] or 0} s" if whole(text).isdecimal() else text,
    "amount with unit column": lambda text, row: f"{whole(text)} {row.get('DURATION_UNIT') or 'min'}",
    "path below root": lambda text, _: text.partition("\\")[2].replace("\\", " / "),
}
