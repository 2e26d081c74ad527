"""A person's workspaces: opening one, and starting another."""

from urllib.parse import urlencode

from flask import Blueprint, Response, abort, redirect, request
from flask.typing import ResponseReturnValue

from app.accounts.workspaces import NewWorkspace, memberships, start_another
from app.core.refusals import not_found
from app.db.sql import database
from app.http.pages import visitor
from app.http.pages.accounts.entry_forms import form_page
from app.http.pages.saving import posted

routes = Blueprint("workspace_switcher", __name__)


@routes.before_app_request
def open_linked_workspace() -> ResponseReturnValue | None:
    """A link may be about any of the person's workspaces. The Inbox sees to this itself."""
    workspace = request.args.get("workspace", type=int)
    if not (workspace and request.method == "GET" and request.path.startswith(("/tasks/", "/board", "/settings/"))):
        return None
    if not visitor.switch_to(workspace):
        abort(404)
    # Left in the address, it would switch back whenever this tab refreshed itself.
    rest = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "workspace"])
    return redirect(f"{request.base_url}?{rest}".rstrip("?"))


@routes.route("/workspaces", methods=["GET", "POST"])
def choose() -> Response:
    def submit() -> ResponseReturnValue:
        visitor.switch_to(start_another(person_id, NewWorkspace.parse(posted())))
        return redirect("/", 303)

    person_id = visitor.visit().person_id
    with database() as sql:
        theirs = memberships(sql, person_id)
    return form_page("accounts/workspaces.html", submit, memberships=theirs)


@routes.post("/workspaces/switch")
def switch() -> ResponseReturnValue:
    if not visitor.switch_to(request.form.get("workspace", 0, int)):
        raise not_found("workspace", "You are not in that workspace.", "Ask one of its owners for an invitation.")
    return redirect(visitor.next_page(), 303)
