"""Where a phone enters its pairing code."""

from functools import partial

from flask import Blueprint, Response, request
from flask.typing import ResponseReturnValue

from app.accounts.devices import device_name
from app.accounts.pairing import confirm_code, spend_code
from app.accounts.people import load_person
from app.http.pages import visitor
from app.http.pages.accounts.entry_forms import form_page
from app.http.pages.outcomes import onward

routes = Blueprint("pairing", __name__)


@routes.route("/pair", methods=["GET", "POST"])
def pair() -> Response:
    """A scanned code only fills the form in, so the page tells nobody whether it is a good one."""

    def submit() -> ResponseReturnValue:
        code, phone = request.form.get("code", ""), device_name(request.user_agent.string)
        person_id, workspace_id = spend_code(code, visitor.address(), phone)
        visitor.sign_in(person_id, workspace_id, partial(confirm_code, code))
        return onward("/settings/phone", f"Signed in as {load_person(person_id).email}.")

    return form_page("phone/pair.html", submit, scanned=request.args.get("code", "")[:20])
