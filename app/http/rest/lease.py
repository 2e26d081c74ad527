"""Renewing, releasing and sending a patch with the lease token alone, so that a hook needs no other secret."""

from dataclasses import dataclass

from flask import Blueprint, Response, request

from app.accounts.usage import admit
from app.claims.ending_watch import wait_for_ending
from app.claims.hook_renewal import RenewLease, renew_for_hook
from app.core.actors import Caller
from app.core.observe.requests import Measured
from app.core.refusals import unauthorized
from app.core.replies import fitted
from app.db.lease_tokens import run_id_of
from app.db.sql import database
from app.dispatch import call
from app.http.bearer import bearer_token, json_response
from app.http.rest.routes import body_arguments, with_header_key

routes = Blueprint("lease", __name__, url_prefix="/api/v1/lease")

# A removed connection has no actor here, so the call runs as Dibs and is told that the run has ended.
_HOLDER = """SELECT workspace_id, (SELECT id FROM actors WHERE id = actor_id AND removed_at IS NULL) AS actor_id
             FROM runs WHERE id = %(id)s"""


@dataclass(frozen=True, slots=True)
class _Holder:
    workspace_id: int
    actor_id: str | None


def holder_of(token: str) -> Caller:
    run_id = run_id_of(token)
    with database() as sql:
        run = run_id and sql.one(_Holder, _HOLDER, id=run_id)
    if not run:
        raise unauthorized()
    holder = Caller(run.workspace_id, run.actor_id)
    admit(holder)
    return holder


@routes.post("/renew")
def renew() -> Response:
    token = bearer_token(request)
    holder = holder_of(token)
    args = RenewLease.parse(body_arguments())
    with Measured("renew_lease", holder):
        reply = renew_for_hook(holder, token, args)
    return json_response(fitted({"ok": True, **reply})[1])


@routes.post("/wait")
def wait() -> Response:
    token = bearer_token(request)
    holder = holder_of(token)
    with Measured("wait_for_ending", holder) as measured:
        measured.waits = True
        has_ended = wait_for_ending(holder, str(run_id_of(token)))
    return json_response(fitted({"ok": True, "ended": has_ended})[1])


@routes.post("/release")
def release() -> Response:
    return _as_holder("release_task")


@routes.post("/diff")
def upload_diff() -> Response:
    return _as_holder("upload_diff")


@routes.post("/patch")
def submit_patch() -> Response:
    return _as_holder("submit_patch")


def _as_holder(operation: str) -> Response:
    token = bearer_token(request)
    holder = holder_of(token)
    arguments = with_header_key(body_arguments()) | {"leaseToken": token}
    return json_response(fitted(call(holder, operation, arguments))[1])
