"""The page on which a person lets a client in. It is shown every time."""

from itertools import count

from authlib.oauth2 import OAuth2Error
from flask import Blueprint, Request, Response, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts.grants import SCOPES, Consent, replaceable
from app.accounts.people import load_person
from app.accounts.workspaces import Membership, memberships
from app.core.actors import Caller
from app.core.names import name_key
from app.core.refusals import invalid
from app.db.sql import Sql, database
from app.http.oauth.addresses import destination, document_host
from app.http.oauth.documents import register_from_document
from app.http.oauth.protocol import Approval, server
from app.http.page_headers import POLICY
from app.http.pages import visitor
from app.http.pages.accounts.entry_forms import form_page, uncached
from app.http.pages.saving import posted

routes = Blueprint("consent", __name__)


@routes.after_request
def _allow_redirect_to_client(response: Response) -> Response:
    """Browsers apply `form-action` to the redirect as well, and to wherever the client sends it next."""
    response.headers["Content-Security-Policy"] = POLICY
    return response


@routes.errorhandler(OAuth2Error)
def _bad_request(error: OAuth2Error) -> Response:
    """Anyone can register any address, so an error goes back to the client only if the person clicks."""
    back = server.handle_error_response(None, error).location if error.redirect_uri else None
    page = render_template("accounts/consent_error.html", error=error, back=back, to=back and destination(back)[1])
    return uncached(page, 400)


@routes.route("/oauth/authorize", methods=["GET", "POST"])
def authorize() -> Response:
    def submit() -> ResponseReturnValue:
        if "deny" in request.form:
            return server.create_authorization_response(asked, None, grant)
        consent = Consent.parse(posted())
        if consent.name == suggested["name"]:  # Left alone, the name follows the choice of what to replace.
            consent.name = next((each.name for each in earlier if each.id == consent.replaces), new_name)
        return server.create_authorization_response(asked, _approval(consent, workspaces), grant)

    opened, person_id = visitor.caller().workspace_id, visitor.visit().person_id
    # The client's request is the query alone: the form is the person's answer.
    asked = Request({**request.environ, "REQUEST_METHOD": "GET"}, populate_request=False)
    described_by = document_host(request.args.get("client_id", ""))
    if described_by and request.method == "GET":
        register_from_document(request.args["client_id"], person_id)
    grant = server.get_consent_grant(asked, end_user=person_id)
    client = grant.client.row
    person = load_person(person_id)
    with database() as sql:
        workspaces = memberships(sql, person_id)
        earlier = replaceable(sql, person_id, client.id)
        new_name = _free_name(sql, opened, client.name)
    suggested: dict[str, object] = {"workspace": opened, "name": new_name, "scope": grant.request.scope}
    # One that is still signed in under another registration is likelier to be a second machine than this one.
    # Every machine shares a metadata document's id, so that id says nothing of which one this is.
    own_id = None if described_by else client.id
    here = [each for each in earlier if each.workspace_id == opened]
    if same := next((each for each in here if each.client_id == own_id or not each.signed_in), None):
        narrower = min(same.scope, str(grant.request.scope), key=SCOPES.index)
        suggested |= {"name": same.name, "scope": narrower, "replaces": same.id}
        suggested["mayRelay"] = same.may_relay and same.client_id == own_id
    return form_page(
        "accounts/consent.html",
        submit,
        client=client,
        destination=destination(str(grant.redirect_uri)),
        described_by=described_by,
        person=person,
        workspaces=workspaces,
        earlier=earlier,
        chosen=request.form or suggested,
    )


def _approval(consent: Consent, workspaces: list[Membership]) -> Approval:
    membership = next((each for each in workspaces if each.workspace_id == consent.workspace), None)
    if membership is None:
        raise invalid("workspace", "You are not in that workspace.", "Choose one of yours.")
    return Approval(Caller(membership.workspace_id, membership.id), consent)


def _free_name(sql: Sql, workspace_id: int, name: str) -> str:
    """Tasks are assigned by name, so each actor had better have its own."""
    names = sql.values(
        str, "SELECT name FROM actors WHERE workspace_id = %(id)s AND removed_at IS NULL", id=workspace_id
    )
    taken = {name_key(each) for each in names}
    name = name.removesuffix(" (dibs)")  # Claude Code adds the name that its user gave this server.
    numbered = (name if number == 1 else f"{name} {number}" for number in count(1))
    return next(each for each in numbered if name_key(each) not in taken)
