"""A person's own details, which are the same in every workspace."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field
from sqlalchemy import func, select

from app.core.arguments import Args, text
from app.core.ids import new_id
from app.core.refusals import Refusal, invalid
from app.db.orm import orm_session
from app.db.sql import Transaction
from app.db.tables.workspaces import Person

SHORTEST_PASSWORD = 10
_EMAIL = re.compile(r'[^\s@<>(),;:"\\\[\]]+@[^\s@<>(),;:"\\\[\]]+')


def _one_address(email: str) -> str:
    if not _EMAIL.fullmatch(email) or not email.isprintable():
        raise ValueError("give one address, such as you@example.com")
    return email


Email = Annotated[str, text(254), AfterValidator(_one_address)]
Label = Annotated[str, text(80), AfterValidator(lambda name: " ".join(name.split()))]
"""The name of a person, a workspace or a connection: one short line."""


def _long_enough(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise ValueError(f"use at least {SHORTEST_PASSWORD} characters")
    return password


Password = Annotated[str, Field(max_length=1000)]
NewPassword = Annotated[Password, AfterValidator(_long_enough)]


class Newcomer(Args):
    name: Label
    email: Email
    password: NewPassword


def load_person(person_id: str | None) -> Person:
    with orm_session() as session:
        return session.get_one(Person, person_id)


def find_person(email: str) -> Person | None:
    with orm_session() as session:
        return session.scalar(select(Person).where(func.lower(Person.email) == func.lower(email)))


def register(sql: Transaction, newcomer: Newcomer, password_hash: str, *, unproven: bool = False) -> Person:
    """In the transaction that gives them a workspace. It refuses a known address, since typing one proves nothing."""
    person = sql.one(
        Person,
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
