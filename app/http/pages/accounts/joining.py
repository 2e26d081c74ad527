"""The page behind an invitation."""

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue

from app.accounts import devices
from app.accounts.invitations import accept, find_invitation
from app.accounts.people import Newcomer, load_person
from app.core.refusals import Refusal
from app.core.workspace_paths import workspace_path
from app.http.pages import visitor
from app.http.pages.accounts.entry_forms import form_page
from app.http.pages.accounts.one_time_links import refused
from app.http.pages.outcomes import onward
from app.http.pages.saving import posted

routes = Blueprint("joining", __name__)
routes.register_error_handler(Refusal, refused)


@routes.route("/join/<secret>", methods=["GET", "POST"])
def join(secret: str) -> Response:
    def submit() -> ResponseReturnValue:
        if visit:
            devices.open_workspace(visit, accept(secret, visit.person_id)[1])
        else:
            visitor.sign_in(*accept(secret, Newcomer.parse(posted()), request.args.get("proof", "")))
        return onward(workspace_path(invitation.workspace_id, "/"), f"Welcome to {invitation.workspace}.")

    visit = visitor.signed_in()
    invitation = find_invitation(secret)
    person = visit and load_person(visit.person_id)
    sign_in = visitor.sign_in_page(request.path)
    return form_page("accounts/join.html", submit, invitation=invitation, person=person, sign_in=sign_in)
