"""What the browser is told after a refusal or an error."""

from flask import Blueprint, Response, abort, g, jsonify, redirect, render_template, request
from flask.typing import ResponseReturnValue
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException

from app.core.refusals import Code, Refusal
from app.http.pages.outcomes import by_script, came_from
from app.http.pages.shell import shell
from app.http.pages.visitor import sign_in_page
from app.http.pages.wording import field_of, for_people
from app.http.pages.workspace_prefix import prefixed, short_address

routes = Blueprint("errors", __name__)

_TROUBLE = {
    403: "You can’t do that here",
    404: "There’s nothing here",
    413: "That was too large",
    429: "Slow down a little",
    500: "Something went wrong",
    503: "Dibs is busy",
}
_ADVICE = {
    404: "The address may be mistyped, or belong to another workspace.",
    413: "Send something smaller.",
    500: "The fault is in the server’s log. Try again in a moment.",
}


@routes.before_app_request
def _refuse_unstorable_path() -> None:
    """Postgres cannot hold a NUL, so no id has one."""
    if "\x00" in request.path:
        abort(404)


def refusal_as_json(refusal: Refusal, **more: object) -> Response:
    """For static/js/forms/refusals.js."""
    message, hint = for_people(refusal)
    return jsonify(refusal.reply() | {"message": message, "hint": hint, "field": field_of(refusal), **more})


@routes.app_errorhandler(Refusal)
def _refused(refusal: Refusal) -> ResponseReturnValue:
    if refusal.code is Code.UNAUTHORIZED:
        wanted = prefixed(short_address()) if request.method == "GET" else came_from()
        return redirect(sign_in_page(wanted), 303)
    message, hint = for_people(refusal)
    question = refusal.message if "confirmation" in refusal.fields else None
    confirmation = refusal.fields.get("confirmation", "on")
    if not question and refusal.code is Code.LOCKED_BY_OTHER and shell().is_owner:
        question = f"Override its run? {refusal.message} History records it."
    headers = {"Retry-After": str(refusal.fields["retryAfterSeconds"])} if refusal.status in (429, 503) else {}
    if by_script():
        return refusal_as_json(refusal, overrideQuestion=question, overrideValue=confirmation), refusal.status, headers
    if theirs := refusal.fields.get("theirs"):
        return render_template("conflict.html", refusal=refusal, theirs=theirs, page=came_from()), refusal.status
    framed = refusal.code is not Code.UNAVAILABLE
    return *_error_response(
        refusal.status, question or message, hint, framed=framed, override=question and confirmation
    ), headers


@routes.app_errorhandler(HTTPException)
def _failed(error: HTTPException) -> ResponseReturnValue:
    status = error.code or 500
    message = _ADVICE.get(status) or error.description or error.name
    if isinstance(error, CSRFError):
        message = "This page is from an earlier sign-in. Reload it and try again."
    if by_script():
        return jsonify(ok=False, message=message), status
    page, _ = _error_response(status, message, framed=status < 500)
    return page, status, [(name, value) for name, value in error.get_headers() if name != "Content-Type"]


def _error_response(
    status: int, message: str, hint: str = "", *, framed: bool, override: str | None = None
) -> tuple[str, int]:
    """After a plain form, the page offers the browser's own Back, which keeps what was typed."""
    page = render_template(
        "error.html",
        framed=framed and "caller" in g,
        trouble="Go ahead?" if override else _TROUBLE.get(status, "That didn’t work"),
        message=message,
        hint=hint,
        override=override,
    )
    return page, status
