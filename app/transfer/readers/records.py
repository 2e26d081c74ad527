"""JSON, read without trusting its shape."""

import json
import re
from collections.abc import Iterator

from pydantic import JsonValue

from app.transfer.backlog import Backlog
from app.transfer.limits import MAX_TASKS, too_many_tasks, unreadable
from app.transfer.readers.words import fold

_SPACE = re.compile(r"\s*")
_MIN_CHARACTERS_PER_OBJECT = 16
_AS_EXPORTED = "Export the file again, and import it without editing it."


def parse(text: str) -> list[JsonValue]:
    """Every value in the text: one for a document, several for JSON Lines or for pages saved in a row."""
    # An object takes about 200 bytes of memory however short its text, and no export is this dense.
    if text.count("{") + text.count("[") > MAX_TASKS + len(text) // _MIN_CHARACTERS_PER_OBJECT:
        raise unreadable("The file's JSON is mostly empty objects or lists, not tasks.", _AS_EXPORTED)
    decoder = json.JSONDecoder(strict=False)
    values: list[JsonValue] = []
    position = 0
    try:
        while (space := _SPACE.match(text, position)) and space.end() < len(text):
            value, position = decoder.raw_decode(text, space.end())
            values.append(value)
            if len(values) > MAX_TASKS:
                raise too_many_tasks()
    except json.JSONDecodeError as error:
        cause = "it ends too soon" if error.pos >= len(text.rstrip()) else error.msg.removesuffix(" at").lower()
        raise unreadable(
            f"The file is not valid JSON at line {error.lineno}, column {error.colno}: {cause}.", _AS_EXPORTED
        ) from error
    except (RecursionError, ValueError) as error:
        raise unreadable("The file's JSON is nested too deeply, or has too long a number.", _AS_EXPORTED) from error
    return values


def as_text(value: JsonValue) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int | float) else ""


class Record:
    """An object whose missing or misshapen parts read as empty. `dueAt` and `due_at` are one name."""

    __slots__ = ("_read", "_values", "raw")

    def __init__(self, value: JsonValue) -> None:
        self.raw: dict[str, JsonValue] = value if isinstance(value, dict) else {}
        self._values = {fold(name): value for name, value in self.raw.items()}
        self._read: set[str] = set()

    def has(self, *names: str) -> bool:
        return any(fold(name) in self._values for name in names)

    def value(self, name: str) -> JsonValue:
        self._read.add(fold(name))
        return self._values.get(fold(name))

    def text(self, *names: str) -> str:
        """The first of these that is filled."""
        return next(filter(None, [as_text(self.value(name)) for name in names]), "")

    def flag(self, name: str) -> bool:
        return self.text(name).lower() in ("true", "1")

    def record(self, name: str) -> "Record":
        return Record(self.value(name))

    def list_of(self, name: str) -> list[JsonValue]:
        value = self.value(name)
        if isinstance(value, dict):  # GraphQL wraps its lists.
            value = value.get("nodes")
        return value if isinstance(value, list) else []

    def records(self, name: str) -> list["Record"]:
        return [Record(value) for value in self.list_of(name) if isinstance(value, dict)]

    def texts(self, name: str, *inner: str) -> list[str]:
        """A list of texts, or of objects that keep their text under one of the `inner` names."""
        values = self.list_of(name) or [self.text(name)]
        return list(filter(None, (Record(v).text(*inner) if isinstance(v, dict) else as_text(v) for v in values)))

    def report_unread(self, backlog: Backlog, bookkeeping: str = "") -> None:
        """`bookkeeping` lists the parts that say nothing of the task."""
        self._read.update(bookkeeping.lower().split())
        backlog.left_out.update(name for name, value in self.raw.items() if value and fold(name) not in self._read)


def numbered(backlog: Backlog, values: list[JsonValue], noun: str) -> Iterator[tuple[str, Record]]:
    if len(values) > MAX_TASKS:
        raise too_many_tasks()
    for number, value in enumerate(values, start=1):
        if isinstance(value, dict):
            yield f"{noun} {number}", Record(value)
        else:
            backlog.skip(f"{noun} {number}", "it is not an object")
