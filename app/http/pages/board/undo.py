"""The Undo button. What it would put back is kept for a day, for that person alone, as a form's reply is."""

import secrets
from dataclasses import dataclass

from flask import Blueprint, flash, request
from flask.typing import ResponseReturnValue
from pydantic import TypeAdapter

from app.change import change
from app.core.actors import Scope
from app.core.arguments import WriteArgs
from app.core.refusals import Refusal, not_found
from app.db import idempotency
from app.db.transactions import Change
from app.http.pages import visitor
from app.http.pages.outcomes import Button, back
from app.tasks.undo import Snapshot, put_back

routes = Blueprint("undo", __name__)

_NAME = "undo"
_REFUSALS_TOLD = 3


@dataclass(frozen=True, slots=True)
class Undoable:
    number: int
    was: Snapshot
    version: int | None


_UNDOABLES = TypeAdapter(list[Undoable])


def undo_button(tasks: list[Undoable]) -> Button:
    key = secrets.token_hex(8)
    with change(visitor.caller()) as c:
        idempotency.remember(c, _NAME, _under(key), {"tasks": _UNDOABLES.dump_python(tasks, mode="json")})
    return Button("Undo", "/undo", {"change": key}, key="z")


@routes.post("/undo")
def undo() -> ResponseReturnValue:
    key = _under(request.form.get("change", ""))
    with change(visitor.caller()) as c:
        c.actor.require(Scope.PERSON, _NAME)
        kept = idempotency.recall(c, _NAME, key)
        if kept is None:
            raise not_found("change", "That can no longer be undone.", "Change it back by hand.")
        tasks = _UNDOABLES.validate_python(kept["tasks"])
        refusals = [refusal for task in tasks if (refusal := _try(c, task))]
        if refusals and len(refusals) == len(tasks):
            raise refusals[0]
        idempotency.remember(c, _NAME, key, {"tasks": []})  # A second press is then treated as a resend of the first.
    if refusals:
        reasons = " ".join(refusal.message for refusal in refusals[:_REFUSALS_TOLD])
        flash(f"Left {len(refusals)} of them alone. {reasons}", "error")
    return back("Undone.")


def _try(c: Change, task: Undoable) -> Refusal | None:
    try:
        put_back(c, task.number, task.was, task.version)
    except Refusal as refusal:
        return refusal
    return None


def _under(key: str) -> WriteArgs:
    return WriteArgs.parse({"idempotencyKey": f"{_NAME}:{key}"})
