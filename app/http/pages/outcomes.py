"""Where the browser goes after a form. Forms come plainly, or from static/js/forms/forms.js."""

from dataclasses import asdict, dataclass
from urllib.parse import urlsplit, urlunsplit

from flask import Blueprint, Response, flash, redirect, request
from flask.typing import ResponseReturnValue

from app.http.pages.workspace_prefix import prefixed

routes = Blueprint("outcomes", __name__)


@dataclass(frozen=True, slots=True)
class Button:
    """A form in a toast."""

    label: str
    action: str
    fields: dict[str, str]
    key: str | None = None


def offer(text: str, *buttons: Button) -> None:
    """Say what was done on the next page, with a way to undo it or take it further."""
    # Flask keeps any JSON as a message, though its annotation allows only text.
    flash({"text": text, "buttons": [asdict(button) for button in buttons]}, "offer")  # type: ignore[arg-type]


def by_script() -> bool:
    return "X-Dibs-Page" in request.headers


def came_from(otherwise: str = "/board") -> str:
    """The page that the form was on. Only its path is used, so this never leads to another site."""
    try:
        page = urlsplit(request.headers.get("X-Dibs-Page") or request.referrer or otherwise)
    except ValueError:
        page = urlsplit(otherwise)
    # The form was sent again, from the page that showed its refusal.
    if page.path == prefixed(request.path) and not by_script():
        page = urlsplit(otherwise)
    return urlunsplit(("", "", "/" + page.path.lstrip("/\\"), page.query, ""))


def onward(url: str, message: str | None = None) -> ResponseReturnValue:
    if message:
        flash(message, "success")
    return redirect(url, 303)


def back(message: str | None = None, otherwise: str = "/board") -> ResponseReturnValue:
    return onward(came_from(otherwise), message)


@routes.after_app_request
def _leave_page(response: Response) -> Response:
    """A script follows a redirect to the same page itself. Any other page has its own styles and scripts to load."""
    if not response.location:
        return response
    response.location = prefixed(response.location)
    if by_script() and urlsplit(response.location).path != urlsplit(prefixed(came_from())).path:
        response.status_code = 204
        response.headers["X-Dibs-Location"] = response.headers.pop("Location")
    return response
