"""Arguments as they were sent: mending their form, and refusing what cannot be stored or does not fit."""

import ast
import json
import re
from contextlib import suppress
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    ValidationError,
)

from app.core.own_tokens import without_own_tokens
from app.core.refusals import Refusal, invalid
from app.core.replies import clip

MAX_DEPTH = 8
MAX_VALUES = 100_000
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LONGEST_PYTHON_LITERAL = 20_000  # Parsing one takes hundreds of times its length in memory.
# A text that passes one of these limits can be attached as a file instead. Names have lower ones, and files higher.
_PROSE_LIMITS = range(2000, 200_000)


def shape_of(annotation: object) -> object:
    """`list`, `dict`, `Literal`, or None for any other type."""
    origin = get_origin(annotation)
    if origin in (Annotated, Union, UnionType):
        return shape_of(get_args(annotation)[0])
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return dict
    return origin if origin in (list, dict, Literal) else None


def reshape(value: object, field: str, shape: object) -> object:
    """Mend a value whose meaning is clear, such as one text where a list is wanted."""
    if shape is None:
        return value
    if shape is Literal:
        return value.strip().lower() if isinstance(value, str) else value
    if isinstance(value, str) and value.lstrip()[:1] in ("[", "{"):
        value = _decoded(value)
        refuse_unstorable(value, field, MAX_DEPTH)
    return [value] if shape is list and not isinstance(value, list) else value


def without_tokens(value: object) -> object:
    """Every argument and form field passes here before it is stored. Nested objects are `Args` of their own."""
    if isinstance(value, list):
        return [without_tokens(each) for each in value]
    return without_own_tokens(value) if isinstance(value, str) else value


def _decoded(sent: str) -> object:
    """A list or object that was sent as text, in JSON or as Python prints it. Other text comes back unchanged."""
    with suppress(ValueError, RecursionError):
        return json.loads(sent)
    if len(sent) <= _LONGEST_PYTHON_LITERAL:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return json.loads(json.dumps(ast.literal_eval(sent.strip())))  # Through JSON, to allow only its types.
    return sent


def refuse_unstorable(value: object, field: str, depth: int, room: int = MAX_VALUES) -> int:
    """Returns how many more values are allowed."""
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
            refuse_unstorable(key, inner, 0)
            room = refuse_unstorable(each, inner, depth - 1, room)
    return room


def refusal_for(error: ValidationError) -> Refusal:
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
