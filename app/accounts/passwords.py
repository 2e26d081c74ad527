"""Passwords: hashing them, and signing in with one."""

import threading
from datetime import timedelta
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.accounts.devices import sign_out_others
from app.accounts.links import Purpose, spend
from app.accounts.people import find_person
from app.accounts.throttle import Limit
from app.core.ids import new_secret
from app.core.refusals import Refusal, invalid
from app.db.orm import orm_session
from app.db.sql import database
from app.db.tables.credentials import Link
from app.db.tables.workspaces import Person

_QUARTER_HOUR = timedelta(minutes=15)
# The tightest limit is on the pair, so that a stranger elsewhere cannot cheaply lock a person out.
_ON_ACCOUNT_FROM_ADDRESS = Limit("wrong passwords", 10, _QUARTER_HOUR)
_ON_ACCOUNT = Limit("wrong passwords for this account", 50, _QUARTER_HOUR)
_FROM_ADDRESS = Limit("wrong passwords from this address", 100, _QUARTER_HOUR)

_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # OWASP's figures for Argon2id.
_hashing = threading.Semaphore(2)  # Each hash takes 19 MiB, and a server has a thousand threads.


def hash_password(password: str) -> str:
    """Slow on purpose: call it before opening a transaction."""
    with _hashing:
        return _hasher.hash(password)


def check_password(email: str, password: str, address: str) -> Person:
    """The person, or a refusal that takes as long and says the same whether or not they exist."""
    person = find_person(email)
    # Wrong guesses count against one password, so a reset lifts the lock.
    account = f"{person.email.lower()} {person.password_hash}" if person else email.lower()
    limits = {_FROM_ADDRESS: address, _ON_ACCOUNT_FROM_ADDRESS: f"{account} {address}", _ON_ACCOUNT: account}
    with database() as sql:
        for limit, whose in limits.items():
            limit.take(sql, whose)
    if not _matches((person and person.password_hash) or _dummy_hash(), password) or person is None:
        raise _no_match()
    with database() as sql:
        for limit, whose in limits.items():
            limit.give_back(sql, whose)
    return person


def confirm_password(person: Person, session: Session) -> None:
    """It may have been changed while it was being checked."""
    if session.scalar(select(Person.password_hash).filter_by(id=person.id)) != person.password_hash:
        raise _no_match()


def set_password(session: Session, person_id: str, password_hash: str, *, keep_device: str | None = None) -> None:
    """Whoever knew the old one is signed out, and links that they asked for stop working."""
    sign_out_others(session, person_id, keep_device)
    session.execute(update(Person).filter_by(id=person_id).values(password_hash=password_hash))
    session.execute(delete(Link).filter_by(person_id=person_id))


def reset_password(secret: str, password: str) -> None:
    """The link came by mail or from the operator, so it also proves the address."""
    password_hash = hash_password(password)
    with orm_session() as session:
        person_id = str(spend(session, Purpose.RESET, secret).person_id)
        set_password(session, person_id, password_hash)
        session.execute(update(Person).filter_by(id=person_id).values(email_unproven=False))


def _no_match() -> Refusal:
    return invalid("password", "That email address and password do not match.", "Check both and try again.")


def _matches(password_hash: str, password: str) -> bool:
    try:
        with _hashing:
            return _hasher.verify(password_hash, password)
    except VerificationError:
        return False


@cache
def _dummy_hash() -> str:
    return hash_password(new_secret())
