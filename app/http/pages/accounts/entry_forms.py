"""Forms outside a workspace, which come back with what was typed and what was wrong."""

from collections.abc import Callable

from flask import Response, make_response, render_template, request
from flask.typing import ResponseReturnValue

from app.core.refusals import Code, Refusal
from app.http.pages.errors import refusal_as_json
from app.http.pages.outcomes import by_script
from app.http.pages.wording import field_of, for_people


def form_page(template: str, submit: Callable[[], ResponseReturnValue], **context: object) -> Response:
    """Show the form, or on a POST submit it. The template gets `typed`, and `errors` by field ("" for the whole)."""
    status, errors, wait = 200, {}, None
    if request.method == "POST":
        try:
            return make_response(submit())
        except Refusal as refusal:
            if refusal.code not in (Code.INVALID_INPUT, Code.FORBIDDEN, Code.RATE_LIMITED):
                raise
            if by_script():
                return make_response(refusal_as_json(refusal), refusal.status)
            field = field_of(refusal)
            errors = {field if field in request.form else "": " ".join(for_people(refusal)).strip()}
            status, wait = refusal.status, refusal.fields.get("retryAfterSeconds")
    response = uncached(render_template(template, typed=request.form, errors=errors, **context), status)
    response.retry_after = wait
    return response


def uncached(page: str, status: int = 200) -> Response:
    """For a page with a secret in it or in its address."""
    return make_response(page, status, {"Cache-Control": "no-store"})
