"""A person's own details, which are the same in every workspace."""

import re
from typing import Annotated

from pydantic import AfterValidator

from app.accounts.passwords import NewPassword
from app.core.arguments import Args, text
from app.core.ids import new_id
from app.core.refusals import Refusal, invalid
from app.db.sql import Sql
from app.db.tables.workspaces import Person

_EMAIL = re.compile(r'[^\s@<>(),;:"\\\[\]]+@[^\s@<>(),;:"\\\[\]]+')


def _one_address(email: str) -> str:
    if not _EMAIL.fullmatch(email) or not email.isprintable():
        raise ValueError("give one address, such as you@example.com")
    return email


Email = Annotated[str, text(254), AfterValidator(_one_address)]
Label = Annotated[str, text(80), AfterValidator(lambda name: " ".join(name.split()))]
"""The name of a person, a workspace or a connection: one short line."""


class Newcomer(Args):
    name: Label
    email: Email
    password: NewPassword


def load_person(sql: Sql, person_id: str | None) -> Person:
    person: Person = sql.one("SELECT * FROM people WHERE id = %(id)s", id=person_id)
    return person


def find_person(sql: Sql, email: str) -> Person | None:
    person: Person | None = sql.one("SELECT * FROM people WHERE lower(email) = lower(%(email)s)", email=email)
    return person


def register(sql: Sql, newcomer: Newcomer, password_hash: str, *, unproven: bool = False) -> Person:
    """Never an existing person: typing an address proves nothing."""
    person: Person | None = sql.one(
        """INSERT INTO people (id, email, email_unproven, name, password_hash)
           VALUES (%(id)s, %(email)s, %(unproven)s, %(name)s, %(hash)s) ON CONFLICT DO NOTHING RETURNING *""",
        id=new_id("p"),
        email=newcomer.email,
        unproven=unproven,
        name=newcomer.name,
        hash=password_hash,
    )
    if person is None:
        raise email_taken()
    return person


def email_taken() -> Refusal:
    return invalid("email", "That address already has an account here.", "Sign in with it, or use another.")
