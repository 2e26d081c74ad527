"""Asking for a link by mail, to sign in or to choose a new password."""

from datetime import timedelta
from typing import Literal
from urllib.parse import urlencode

from app.accounts.links import Purpose, issue
from app.accounts.people import Email, find_person
from app.accounts.throttle import Limit
from app.core.arguments import Args
from app.core.refusals import invalid
from app.core.settings import settings
from app.db import outbox, signals
from app.db.orm import orm_session
from app.db.sql import database

_FROM_ADDRESS = Limit("links asked for from this address", 30, timedelta(hours=1))
_TO_PERSON = Limit("links asked for", 5, timedelta(hours=1))
_BUTTON = {Purpose.SIGN_IN: "Sign in", Purpose.RESET: "Choose a new password"}
_SUBJECT = {Purpose.SIGN_IN: "Your link to sign in to Dibs", Purpose.RESET: "Reset your Dibs password"}
_TEXT = "This link works once, for an hour.\n\nIf you did not ask for it, ignore this mail: nothing has changed."


class LinkRequest(Args):
    email: Email
    purpose: Literal["sign-in", "reset"] = "sign-in"


def ask_for_link(args: LinkRequest, address: str, next_page: str) -> None:
    """Whoever asks is told the same whether or not the person exists."""
    if not settings().smtp_url:
        raise invalid("email", "This server sends no mail.", "Ask whoever runs it for a link.")
    with database() as sql:
        _FROM_ADDRESS.take(sql, address)
        _TO_PERSON.take(sql, sql.value(str, "SELECT lower(%(email)s)", email=args.email) or args.email)
    person = find_person(args.email)
    if person is None:
        return
    # Someone else may have registered with this address. A reset makes sure that their password stops working.
    purpose = Purpose.RESET if person.email_unproven else Purpose(args.purpose)
    with orm_session() as session:
        link = issue(session, purpose, person.id) + ("" if next_page == "/" else "?" + urlencode({"next": next_page}))
        mail = {"to": person.email, "subject": _SUBJECT[purpose], "text": _TEXT, "button": _BUTTON[purpose]}
        job = outbox.add_in_session(session, "mail", mail | {"link": link})
    signals.announce(None, jobs=[job])
