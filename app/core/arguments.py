"""The base of every operation's arguments: forgiving about form, strict about meaning."""

import ast
import difflib
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, Self, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticCustomError

from app.core.ids import task_number
from app.core.own_tokens import without_own_tokens
from app.core.refusals import Refusal, invalid
from app.core.replies import clip

MAX_DEPTH = 8
MAX_VALUES = 100_000
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LONGEST_PYTHON_LITERAL = 20_000  # Parsing one takes hundreds of times its length in memory.
_BRACKETED_LIST = re.compile(r"\s*\[([^\[\],]*,[^\[\]]*)\]\s*")
# A text with a lower limit is a name, and one with a higher limit is a file already.
_PROSE_LIMITS = range(2000, 200_000)
_COMMA = re.compile(",")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]{0,300}\})")
# Someone may really mean the word "null" in these.
_VERBATIM = {"title", "answer", "query"}
# These are compared, and never shown to anyone, so a token in one stays.
_CREDENTIALS = {"leaseToken", "runnerKey", "executionId", "idempotencyKey", "password", "current"}


@dataclass(frozen=True, slots=True)
class _Slot:
    name: str
    shape: object  # list, dict, Literal, or None for any other value
    optional: bool


class Args(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
    )
    unlisted: ClassVar[frozenset[str]] = frozenset()
    """Accepted, but left out of the MCP schema. `tasks.labels` names a field of each entry in `tasks`."""
    synonyms: ClassVar[dict[str, str]] = {}
    """Names that a model is as likely to guess, and the argument that each stands for."""

    @classmethod
    def parse(cls, raw: object) -> Self:
        _refuse_unstorable(raw, "", MAX_DEPTH)
        try:
            return cls.model_validate(raw)
        except ValidationError as error:
            raise _explain(error) from None

    def given(self, among: set[str]) -> dict[str, Any]:
        """Those of these fields that the caller sent, by their Python names."""
        return {name: getattr(self, name) for name in sorted(self.model_fields_set & among)}

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, raw: object) -> object:
        if not isinstance(raw, dict):
            return raw
        slots = _slots(cls)
        tidy: dict[str, object] = {}
        for key, value in raw.items():
            slot = slots.get(key) or slots.get(key.replace("_", "").lower())
            if slot is None:
                hint = cls._instead_of(key)
                raise PydanticCustomError("named", "is not an argument", {"name": clip(key, 64), "hint": hint})
            if value is None or value == "" or (value == "null" and slot.optional):
                continue
            value = _reshape(value, slot)
            if slot.name not in _CREDENTIALS:
                value = _without_tokens(value)
            if tidy.setdefault(slot.name, value) is not value:
                raise PydanticCustomError("named", "is given twice", {"name": slot.name, "hint": "Send it once."})
        return tidy

    @classmethod
    def _instead_of(cls, key: str) -> str:
        names = [each.alias or name for name, each in cls.model_fields.items()]
        listed = [name for name in names if name not in cls.unlisted]
        if nearest := difflib.get_close_matches(key[:64], listed, n=1):
            return f"Did you mean {nearest[0]}?"
        return f"The arguments are {', '.join(listed)}." if listed else "Send no arguments."


@cache
def _slots(model: type[Args]) -> dict[str, _Slot]:
    slots = {}
    for name, field in model.model_fields.items():
        alias = field.alias or name
        optional = not field.is_required() and name not in _VERBATIM
        slots[alias] = slots[alias.lower()] = _Slot(alias, _shape(field.annotation), optional)
    return slots | {guess.lower(): slots[name] for guess, name in model.synonyms.items()}


def _shape(annotation: object) -> object:
    origin = get_origin(annotation)
    if origin in (Annotated, Union, UnionType):
        return _shape(get_args(annotation)[0])
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return dict
    return origin if origin in (list, dict, Literal) else None


def _reshape(value: object, slot: _Slot) -> object:
    shape = slot.shape
    if shape is None:
        return value
    if shape is Literal:
        return value.strip().lower() if isinstance(value, str) else value
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        value = _decoded(value)
        _refuse_unstorable(value, slot.name, MAX_DEPTH)
    return [value] if shape is list and not isinstance(value, list) else value


def _without_tokens(value: object) -> object:
    """Every argument and form field passes here before it is stored. Nested objects are `Args` of their own."""
    if isinstance(value, list):
        return [_without_tokens(each) for each in value]
    return without_own_tokens(value) if isinstance(value, str) else value


def _decoded(sent: str) -> object:
    """A list or object that was sent as text, in JSON or as Python prints it. Other text comes back unchanged."""
    with suppress(ValueError, RecursionError):
        return json.loads(sent)
    if len(sent) <= _LONGEST_PYTHON_LITERAL:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(sent.strip())))  # Through JSON, to allow only its types.
    return sent


def _refuse_unstorable(value: object, field: str, depth: int, room: int = MAX_VALUES) -> int:
    """Returns for how many more values there is room."""
    if isinstance(value, str):
        if UNSTORABLE.search(value):
            field = field.encode(errors="replace").decode().replace("\x00", "?")
            raise invalid(field, f"{field} holds a NUL or half of a surrogate pair.", "Remove it and resend.")
    elif isinstance(value, dict | list):
        if depth == 0:
            raise invalid(field, f"{field} is nested more than {MAX_DEPTH} deep.", "Send flatter values.")
        if (room := room - len(value)) < 0:
            field = field or "arguments"
            raise invalid(field, f"The arguments hold over {MAX_VALUES:,} values.", "Send less at a time.")
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            inner = clip(f"{field}.{key}" if field else str(key), 120)
            _refuse_unstorable(key, inner, 0)
            room = _refuse_unstorable(each, inner, depth - 1, room)
    return room


def _explain(error: ValidationError) -> Refusal:
    first = error.errors(include_url=False, include_input=False)[0]
    path = [str(part) for part in first["loc"]]
    if first["type"] == "named":
        field = ".".join([*path, first["ctx"]["name"]])
        return invalid(field, f"{field} {first['msg']}.", first["ctx"]["hint"])
    field = ".".join(path) or "arguments"
    if first["type"] == "missing":
        return invalid(field, f"{field} is required.", f"Send {field}.")
    if first["type"] == "string_too_long" and first["ctx"]["max_length"] in _PROSE_LIMITS:
        hint = f"Shorten {field}, and attach the whole text as a file, with attach_file or `dibs attach`."
        return invalid(field, f"{field} is longer than {first['ctx']['max_length']:,} characters.", hint)
    problem = "Input should be an object" if first["type"] == "model_type" else first["msg"]
    return invalid(field, f"{field}: {problem.removeprefix('Value error, ')}.", f"Correct {field} and resend.")


def _task_number(value: object) -> int:
    number = task_number(str(value)) if type(value) in (str, int) else None
    if number is None:
        raise ValueError("give a task id such as T-42")
    return number


def _moment(value: object) -> date:
    """A date stays a date. A time without a zone stays so too, until the workspace's zone is at hand."""
    text = str(value).strip().upper()
    try:
        moment = date.fromisoformat(text) if len(text) == len("2030-01-31") else datetime.fromisoformat(text)
    except ValueError:
        moment = date.min
    if not 1900 <= moment.year <= 9000:
        raise ValueError("give an ISO 8601 date or time, such as 2030-01-31 or 2030-01-31T17:00:00Z")
    return moment


def comma_separated(value: object) -> object:
    """Lets `"a, b"` and `"[a, b]"` stand for `["a", "b"]` where an entry cannot hold a comma."""
    return _split(value, _COMMA)


def comma_separated_paths(value: object) -> object:
    """The same for paths, where the comma of a glob such as `src/{a,b}/` separates nothing."""
    return _split(value, _COMMA_OUTSIDE_BRACES)


def _split(value: object, separator: re.Pattern[str]) -> object:
    if not isinstance(value, list):
        return value
    parts: list[object] = []
    for each in value:
        if isinstance(each, str):
            bracketed = _BRACKETED_LIST.fullmatch(each)
            # No list may be this long, so its length check refuses one that is left partly unsplit.
            entries = separator.split(bracketed[1] if bracketed else each, MAX_VALUES)
            parts += [entry for entry in entries if entry.strip()]
        else:
            parts.append(each)
    return parts


def text(limit: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=limit)


TaskId = Annotated[int, BeforeValidator(_task_number), WithJsonSchema({"type": "string"})]
Moment = Annotated[datetime | date, BeforeValidator(_moment), WithJsonSchema({"type": "string"})]
Name = Annotated[str, text(200)]
Reference = Annotated[str, text(500)]
"""An id, or a name that stands for one."""
Note = Annotated[str, text(4000)]
Answer = Annotated[str, text(2000)]
Labels = Annotated[list[Annotated[str, text(80)]], Field(max_length=50), BeforeValidator(comma_separated)]
WaitSeconds = Annotated[float, Field(ge=0, le=50)]


class WriteArgs(Args):
    idempotency_key: Name | None = None


class PageArgs(Args):
    limit: int = Field(50, ge=1, le=200)
    cursor: Name | None = None

    def after(self, *kinds: Callable[[str], object]) -> list[Any] | None:
        return cursor_parts(self.cursor, *kinds)


def cursor_parts(cursor: str | None, *kinds: Callable[[str], object]) -> list[Any] | None:
    """A cursor is its comma-separated parts."""
    if cursor is None:
        return None
    try:
        return [kind(part) for kind, part in zip(kinds, cursor.split(","), strict=True)]
    except ValueError:
        raise invalid("cursor", "cursor is not from this list.", "Send nextCursor as it came.") from None
