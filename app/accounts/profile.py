"""A person changing their own name, address or password."""

from datetime import timedelta

from sqlalchemy import delete, func, or_, update
from sqlalchemy.exc import IntegrityError

from app.accounts.devices import Visit
from app.accounts.passwords import check_password, hash_password, set_password
from app.accounts.people import Email, Label, NewPassword, Password, email_taken, load_person
from app.accounts.throttle import Limit
from app.accounts.workspaces import memberships
from app.change import change
from app.core.actors import Caller
from app.core.arguments import Args
from app.core.refusals import Code, Refusal, invalid
from app.db.events import EventType
from app.db.orm import orm_session
from app.db.sql import database
from app.db.tables.credentials import Link
from app.db.tables.workspaces import Person

# The refusal of a taken address reveals that it has an account, so tries are limited.
_NEW_ADDRESSES = Limit("changes of address", 10, timedelta(hours=1))


class NewName(Args):
    name: Label


class NewEmail(Args):
    email: Email
    current: Password = ""


class PasswordChange(Args):
    password: NewPassword
    current: Password = ""


def rename(visit: Visit, args: NewName) -> None:
    with orm_session() as session:
        session.get_one(Person, visit.person_id).name = args.name
    with database() as sql:
        theirs = memberships(sql, visit.person_id)
    for membership in theirs:
        with change(Caller(membership.workspace_id, membership.id)) as c:
            if c.actor.name != args.name:
                c.defer("UPDATE actors SET name = %(name)s WHERE id = %(actor)s", name=args.name)
                c.event(EventType.RENAMED, name=args.name)


def change_email(visit: Visit, args: NewEmail, address: str) -> None:
    _require_current_password(visit, args.current, address)
    with database() as sql:
        _NEW_ADDRESSES.take(sql, visit.person_id)
    unproven = or_(Person.email_unproven, func.lower(Person.email) != func.lower(args.email))
    try:
        with orm_session() as session:
            session.execute(
                update(Person).filter_by(id=visit.person_id).values(email=args.email, email_unproven=unproven)
            )
            session.execute(delete(Link).filter_by(person_id=visit.person_id))  # They were mailed to the old address.
    except IntegrityError:
        raise email_taken() from None


def change_password(visit: Visit, args: PasswordChange, address: str) -> None:
    _require_current_password(visit, args.current, address)
    password_hash = hash_password(args.password)
    with orm_session() as session:
        set_password(session, visit.person_id, password_hash, keep_device=visit.device_id)


def _require_current_password(visit: Visit, password: str, address: str) -> None:
    """A browser left open must not be enough to take the account. Someone who came by link has no password yet."""
    person = load_person(visit.person_id)
    try:
        if person.password_hash:
            check_password(person.email, password, address)
    except Refusal as refusal:
        if refusal.code is not Code.INVALID_INPUT:
            raise
        raise invalid("current", "That is not your current password.", "Type it again.") from None
