"""A person changing their own name, address or password."""

from datetime import timedelta

from psycopg.errors import UniqueViolation

from app.accounts.devices import Visit
from app.accounts.passwords import NewPassword, Password, check_password, hash_password, set_password
from app.accounts.people import Email, Label, email_taken, load_person
from app.accounts.throttle import Limit
from app.accounts.workspaces import memberships
from app.change import change
from app.core.actors import Caller
from app.core.arguments import Args
from app.core.refusals import Code, Refusal, invalid
from app.db.events import EventType
from app.db.sql import database, transaction

# A refusal says that an address has an account.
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
    with transaction() as sql:
        sql.defer("UPDATE people SET name = %(name)s WHERE id = %(id)s", name=args.name, id=visit.person_id)
        theirs = memberships(sql, visit.person_id)
    for membership in theirs:
        with change(Caller(membership.workspace_id, membership.id)) as c:
            if c.actor.name != args.name:
                c.defer("UPDATE actors SET name = %(name)s WHERE id = %(actor)s", name=args.name)
                c.event(EventType.RENAMED, name=args.name)


def change_email(visit: Visit, args: NewEmail, address: str) -> None:
    _confirm(visit, args.current, address)
    with database() as sql:
        _NEW_ADDRESSES.take(sql, visit.person_id)
    try:
        with transaction() as sql:
            sql.defer(
                """UPDATE people SET email = %(email)s,
                   email_unproven = email_unproven OR lower(email) <> lower(%(email)s) WHERE id = %(id)s""",
                email=args.email,
                id=visit.person_id,
            )
            sql.defer("DELETE FROM links WHERE person_id = %(id)s", id=visit.person_id)  # They went to the old one.
    except UniqueViolation:
        raise email_taken() from None


def change_password(visit: Visit, args: PasswordChange, address: str) -> None:
    _confirm(visit, args.current, address)
    password_hash = hash_password(args.password)
    with transaction() as sql:
        set_password(sql, visit.person_id, password_hash, keep_device=visit.device_id)


def _confirm(visit: Visit, password: str, address: str) -> None:
    """A browser left open must not be enough to take the account. Someone who came by link has no password yet."""
    with database() as sql:
        person = load_person(sql, visit.person_id)
    try:
        if person.password_hash:
            check_password(person.email, password, address)
    except Refusal as refusal:
        if refusal.code is not Code.INVALID_INPUT:
            raise
        raise invalid("current", "That is not your current password.", "Type it again.") from None
