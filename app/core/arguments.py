"""The base of every operation's arguments. It accepts many spellings, and refuses what is ambiguous."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import Annotated, Any, ClassVar, Self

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
from app.core.raw_arguments import (
    MAX_DEPTH,
    MAX_VALUES,
    refusal_for,
    refuse_unstorable,
    reshape,
    shape_of,
    without_tokens,
)
from app.core.refusals import invalid
from app.core.replies import clip

_BRACKETED_LIST = re.compile(r"\s*\[([^\[\],]*,[^\[\]]*)\]\s*")
_COMMA = re.compile(",")
_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{}]{0,300}\})")
# Someone may really mean the word "null" in these.
_VERBATIM = {"title", "answer", "query"}
# These are compared, and never shown to anyone, so a token in one stays.
_CREDENTIALS = {"leaseToken", "runnerKey", "executionId", "idempotencyKey", "password", "current"}


@dataclass(frozen=True, slots=True)
class _Argument:
    name: str
    shape: object  # list, dict, Literal, or None for any other value
    optional: bool


class Args(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel,
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        defer_build=True,  # A validator is built at its first use, so that a server starts sooner.
    )
    unlisted: ClassVar[frozenset[str]] = frozenset()
    """Accepted, but left out of the MCP schema. `tasks.labels` names a field of each entry in `tasks`."""
    synonyms: ClassVar[dict[str, str]] = {}
    """Names that a model is as likely to guess, and the argument that each stands for."""

    @classmethod
    def parse(cls, raw: object) -> Self:
        refuse_unstorable(raw, "", MAX_DEPTH)
        try:
            return cls.model_validate(raw)
        except ValidationError as error:
            raise refusal_for(error) from None

    def given(self, among: set[str]) -> dict[str, Any]:
        """Those of these fields that the caller sent, by their Python names."""
        return {name: getattr(self, name) for name in sorted(self.model_fields_set & among)}

    @model_validator(mode="before")
    @classmethod
    def _normalize(cls, raw: object) -> object:
        if not isinstance(raw, dict):
            return raw
        arguments = _arguments_by_spelling(cls)
        tidy: dict[str, object] = {}
        for key, value in raw.items():
            argument = arguments.get(key) or arguments.get(key.replace("_", "").lower())
            if argument is None:
                hint = cls._hint_for_unknown(key)
                raise PydanticCustomError("named", "is not an argument", {"name": clip(key, 64), "hint": hint})
            if value is None or value == "" or (value == "null" and argument.optional):
                continue
            value = reshape(value, argument.name, argument.shape)
            if argument.name not in _CREDENTIALS:
                value = without_tokens(value)
            if tidy.setdefault(argument.name, value) is not value:
                raise PydanticCustomError("named", "is given twice", {"name": argument.name, "hint": "Send it once."})
        return tidy

    @classmethod
    def _hint_for_unknown(cls, key: str) -> str:
        names = [each.alias or name for name, each in cls.model_fields.items()]
        listed = [name for name in names if name not in cls.unlisted]
        if nearest := difflib.get_close_matches(key[:64], listed, n=1):
            return f"Did you mean {nearest[0]}?"
        listed = [name for name in listed if name != "idempotencyKey"]  # It is never what the caller meant.
        return f"The arguments are {', '.join(listed)}." if listed else "Send no arguments."


@cache
def _arguments_by_spelling(model: type[Args]) -> dict[str, _Argument]:
    arguments = {}
    for name, field in model.model_fields.items():
        alias = field.alias or name
        optional = not field.is_required() and name not in _VERBATIM
        arguments[alias] = arguments[alias.lower()] = _Argument(alias, shape_of(field.annotation), optional)
    return arguments | {guess.lower(): arguments[name] for guess, name in model.synonyms.items()}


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
