"""Passwords: hashing them, and signing in with one."""

import threading
from datetime import timedelta
from functools import cache
from typing import Annotated

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from pydantic import AfterValidator, Field

from app.accounts.devices import sign_out_others
from app.accounts.links import Purpose, spend
from app.accounts.throttle import Limit
from app.core.ids import new_secret
from app.core.refusals import Refusal, invalid
from app.db.sql import Sql, database, transaction
from app.db.tables.workspaces import Person

SHORTEST = 10
_QUARTER_HOUR = timedelta(minutes=15)
# The tightest limit is on the pair, so that a stranger elsewhere cannot cheaply lock a person out.
_ON_ACCOUNT_FROM_ADDRESS = Limit("wrong passwords", 10, _QUARTER_HOUR)
_ON_ACCOUNT = Limit("wrong passwords for this account", 50, _QUARTER_HOUR)
_FROM_ADDRESS = Limit("wrong passwords from this address", 100, _QUARTER_HOUR)

_hasher = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)  # OWASP's figures for Argon2id.
_hashing = threading.Semaphore(2)  # Each hash takes 19 MiB, and a server has a thousand threads.


def _long_enough(password: str) -> str:
    if len(password) < SHORTEST:
        raise ValueError(f"use at least {SHORTEST} characters")
    return password


Password = Annotated[str, Field(max_length=1000)]
NewPassword = Annotated[Password, AfterValidator(_long_enough)]


def hash_password(password: str) -> str:
    """Slow on purpose: call it before opening a transaction."""
    with _hashing:
        return _hasher.hash(password)


def check_password(email: str, password: str, address: str) -> Person:
    """The person, or a refusal that takes as long and says the same whether or not they exist."""
    with database() as sql:
        person: Person | None = sql.one("SELECT * FROM people WHERE lower(email) = lower(%(email)s)", email=email)
        account = (person.email if person else email).lower()
        limits = {_FROM_ADDRESS: address, _ON_ACCOUNT_FROM_ADDRESS: f"{account} {address}", _ON_ACCOUNT: account}
        for limit, whose in limits.items():
            limit.take(sql, whose)
    if not _matches((person and person.password_hash) or _decoy(), password) or person is None:
        raise _no_match()
    with database() as sql:
        for limit, whose in limits.items():
            limit.give_back(sql, whose)
    return person


def confirm_password(person: Person, sql: Sql) -> None:
    """It may have been changed while it was being checked."""
    if sql.value("SELECT password_hash FROM people WHERE id = %(id)s", id=person.id) != person.password_hash:
        raise _no_match()


def set_password(sql: Sql, person_id: str, password_hash: str, *, keep_device: str | None = None) -> None:
    """Whoever knew the old one is signed out, and links that they asked for stop working."""
    sign_out_others(sql, person_id, keep_device)
    sql.defer("UPDATE people SET password_hash = %(hash)s WHERE id = %(id)s", hash=password_hash, id=person_id)
    sql.defer("DELETE FROM links WHERE person_id = %(id)s", id=person_id)


def reset_password(secret: str, password: str) -> None:
    """The link came by mail or from the operator, so the account is now surely its address's."""
    password_hash = hash_password(password)
    with transaction() as sql:
        person_id = str(spend(sql, Purpose.RESET, secret).person_id)
        set_password(sql, person_id, password_hash)
        sql.defer("UPDATE people SET email_unproven = false WHERE id = %(id)s", id=person_id)


def _no_match() -> Refusal:
    return invalid("password", "That email address and password do not match.", "Check both and try again.")


def _matches(password_hash: str, password: str) -> bool:
    try:
        with _hashing:
            return _hasher.verify(password_hash, password)
    except VerificationError:
        return False


@cache
def _decoy() -> str:
    return hash_password(new_secret())
