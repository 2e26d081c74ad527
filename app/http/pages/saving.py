"""Carrying out a form, once however often it is sent.

Every form is drawn with a `form_key`. The same key with the same contents is a resend, and gets the first reply.
"""

from collections.abc import Callable, Mapping

from flask import request

from app.core.arguments import WriteArgs
from app.core.ids import hashed
from app.core.replies import Reply
from app.db import idempotency
from app.db.transactions import Change
from app.dispatch import call_with
from app.http.pages import visitor

_ENVELOPE = {"csrf_token", "form_key", "port_key", "next", "override"}


def posted() -> dict[str, str]:
    """What the form says, without the fields that any form may carry."""
    return {name: value for name, value in request.form.items() if name not in _ENVELOPE}


def sent(*names: str) -> dict[str, str | None]:
    return {name: request.form.get(name) for name in names}


def save(
    operation: str, work_out: Callable[[Change], Mapping[str, object]] | None = None, /, **arguments: object
) -> Reply:
    """`work_out` gives further arguments from what is stored. It runs under the write's lock, and not for a resend."""
    key = _key(operation, arguments.get("id"))  # One form may act on many tasks.
    # A stray space in a field that is left empty is no value.
    given = {name: value for name, value in arguments.items() if not (isinstance(value, str) and value.isspace())}
    return call_with(visitor.caller(), operation, lambda c: {**given, **(work_out(c) if work_out else {})}, key)


def is_resend(c: Change) -> bool:
    """For a form that calls no operation, such as making a token. Its reply is not kept for a resend."""
    once = WriteArgs.parse({"idempotencyKey": _key()})
    used = idempotency.was_used(c, once)
    if once.idempotency_key and not used:
        idempotency.remember(c, request.path, once, None)
    return used


def _key(*parts: object) -> str | None:
    if not (drawn := request.form.get("form_key")):
        return None
    contents = sorted(pair for pair in request.form.lists() if pair[0] not in _ENVELOPE)
    return hashed(ascii([drawn, request.path, contents, parts])).hex()
