"""A person's workspaces: opening one, and starting another."""

from urllib.parse import quote, urlencode

from flask import Blueprint, Response, redirect, request
from flask.typing import ResponseReturnValue

from app.accounts.workspaces import NewWorkspace, memberships, start_another
from app.core.workspace_paths import workspace_path
from app.db.sql import database
from app.http.pages import visitor
from app.http.pages.accounts.entry_forms import form_page
from app.http.pages.saving import posted
from app.http.pages.workspace_prefix import is_in_a_workspace

routes = Blueprint("workspace_switcher", __name__)


@routes.before_app_request
def follow_older_link() -> ResponseReturnValue | None:
    """Release 0.1.0 sent pushes, mail and chat messages whose links name the workspace as `?workspace=3`."""
    workspace = request.args.get("workspace", type=int)
    if not (workspace and request.method == "GET" and is_in_a_workspace(request.path)):
        return None
    rest = urlencode([pair for pair in request.args.items(multi=True) if pair[0] != "workspace"])
    return redirect(workspace_path(workspace, f"{quote(request.path)}?{rest}".rstrip("?")))


@routes.route("/workspaces", methods=["GET", "POST"])
def choose() -> Response:
    def submit() -> ResponseReturnValue:
        return redirect(workspace_path(start_another(person_id, NewWorkspace.parse(posted())), "/"), 303)

    person_id = visitor.visit().person_id
    with database() as sql:
        theirs = memberships(sql, person_id)
    return form_page("accounts/workspaces.html", submit, memberships=theirs)
