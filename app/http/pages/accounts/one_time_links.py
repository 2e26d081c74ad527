"""The pages behind one-time links: first run, sign-in and a new password."""

from flask import Blueprint, Response, redirect, render_template
from flask.typing import ResponseReturnValue

from app.accounts.first_run import FirstOwner, set_up
from app.accounts.links import Purpose, find_link, spend
from app.accounts.passwords import reset_password
from app.accounts.people import NewPassword, load_person
from app.core.arguments import Args
from app.core.refusals import Code, Refusal
from app.db.tables.credentials import Link
from app.db.tables.workspaces import Person
from app.http.pages import visitor
from app.http.pages.accounts.entry_forms import form_page, uncached
from app.http.pages.outcomes import onward
from app.http.pages.saving import posted

routes = Blueprint("one_time_links", __name__)


class Reset(Args):
    password: NewPassword


@routes.errorhandler(Refusal)
def refused(refusal: Refusal) -> Response:
    page = render_template("accounts/dead_link.html", refusal=refusal, dead=refusal.code is Code.NOT_FOUND)
    return uncached(page, refusal.status)


@routes.route("/welcome/<secret>", methods=["GET", "POST"])
def welcome(secret: str) -> Response:
    def submit() -> ResponseReturnValue:
        visitor.sign_in(*set_up(secret, FirstOwner.parse(posted())))
        return redirect("/", 303)

    find_link(Purpose.WELCOME, secret)
    return form_page("accounts/welcome.html", submit)


@routes.route("/sign-in/<secret>", methods=["GET", "POST"])
def sign_in(secret: str) -> Response:
    def submit() -> ResponseReturnValue:
        visitor.sign_in(person.id, link.workspace_id, lambda session: spend(session, Purpose.SIGN_IN, secret))
        return redirect(visitor.next_page(), 303)

    link, person = _link_and_person(Purpose.SIGN_IN, secret)
    return form_page("accounts/sign_in_link.html", submit, person=person)


@routes.route("/reset/<secret>", methods=["GET", "POST"])
def reset(secret: str) -> Response:
    def submit() -> ResponseReturnValue:
        reset_password(secret, Reset.parse(posted()).password)
        visitor.sign_in(person.id)
        return onward(visitor.next_page(), "Your password is changed, and your other devices are signed out.")

    _, person = _link_and_person(Purpose.RESET, secret)
    return form_page("accounts/reset.html", submit, person=person)


def _link_and_person(purpose: Purpose, secret: str) -> tuple[Link, Person]:
    link = find_link(purpose, secret)
    return link, load_person(link.person_id)
