"""A person's workspaces: opening one, and starting another."""

from flask import Blueprint, Response, redirect, request
from flask.typing import ResponseReturnValue

from app.accounts.workspaces import NewWorkspace, memberships, start_another
from app.refusals import not_found
from app.store.sql import database
from app.web import visitor
from app.web.entry_forms import form_page, posted

routes = Blueprint("workspace_switcher", __name__)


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
