"""Signing in with a password, asking for a mailed link, and signing out."""

import os
import shlex
from functools import partial

from flask import Blueprint, Response, redirect, render_template, request
from flask.typing import ResponseReturnValue

from app.accounts.mailed_links import LinkRequest, ask_for_link
from app.accounts.passwords import check_password, confirm_password
from app.accounts.people import Email, Password
from app.core.arguments import Args
from app.core.settings import settings
from app.db.sql import database
from app.http.gate import is_loopback
from app.http.pages import visitor
from app.http.pages.accounts.entry_forms import form_page
from app.http.pages.saving import posted

routes = Blueprint("sign_in", __name__)


class SignIn(Args):
    email: Email
    password: Password


@routes.route("/sign-in", methods=["GET", "POST"])
def with_password() -> ResponseReturnValue:
    def submit() -> ResponseReturnValue:
        args = SignIn.parse(posted())
        person = check_password(args.email, args.password, visitor.address())
        visitor.sign_in(person.id, proof=partial(confirm_password, person))
        return redirect(visitor.next_page(), 303)

    if request.method == "GET" and visitor.signed_in():
        return redirect(visitor.next_page())
    with database() as sql:
        vacant = not sql.exists("SELECT FROM people LIMIT 1")
    mail = bool(settings().smtp_url)
    return form_page("accounts/sign_in.html", submit, next=visitor.next_page(), mail=mail, vacant=vacant)


@routes.route("/forgot", methods=["GET", "POST"])
def by_mail() -> Response:
    def submit() -> ResponseReturnValue:
        args = LinkRequest.parse(posted())
        ask_for_link(args, visitor.address(), visitor.next_page())
        return render_template("accounts/mailed.html", email=args.email)

    shown = {"next": visitor.next_page(), "mail": bool(settings().smtp_url), "command": _reset_command()}
    return form_page("accounts/forgot.html", submit, **shown)


def _reset_command() -> str:
    """`dibs up` says where its data is. Only a visitor at that computer is told, since the path may name its user."""
    command = "dibs admin reset-password YOUR_EMAIL"
    if not (folder := os.environ.get("DIBS_DATA")):
        return command
    is_local = is_loopback(request.host) and request.remote_addr in ("127.0.0.1", "::1")
    return f"{command} --data {shlex.quote(folder) if is_local else 'DATA_FOLDER'}"


@routes.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    response = redirect(visitor.sign_in_page(visitor.next_page()), 303)
    if visitor.sign_out():
        response.headers["Clear-Site-Data"] = '"storage"'  # Drafts and the offline Inbox.
    return response
