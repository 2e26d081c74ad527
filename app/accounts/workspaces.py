"""Making workspaces, people and memberships."""

from psycopg.types.json import Jsonb

from app.ids import new_id
from app.rules.placing import DEFAULT_COLUMNS
from app.store.events import Happened
from app.store.sql import Sql
from app.store.tables.workspaces import ActorRow, Person
from app.store.transactions import Change


def create_workspace(sql: Sql, name: str) -> int:
    workspace_id: int = sql.value(
        "INSERT INTO workspaces (name, columns) VALUES (%(name)s, %(columns)s) RETURNING id",
        name=name,
        columns=Jsonb(DEFAULT_COLUMNS),
    )
    return workspace_id


def person_by_email(sql: Sql, email: str, name: str | None = None) -> Person:
    """Made if new."""
    person: Person = sql.one(
        """INSERT INTO people (id, email, name) VALUES (%(id)s, %(email)s, %(name)s)
           ON CONFLICT (lower(email)) DO UPDATE SET email = people.email RETURNING *""",
        id=new_id("p"),
        email=email,
        name=name or email.partition("@")[0],
    )
    return person


def add_member(c: Change, person: Person, role: str) -> str:
    """The membership's id."""
    member_id = new_id("a")
    c.insert(
        ActorRow,
        id=member_id,
        workspace_id=c.workspace.id,
        kind="member",
        name=person.name,
        person_id=person.id,
        member_id=member_id,
        role=role,
        scope="person",
    )
    c.event(Happened.JOINED, name=person.name, role=role)
    return member_id
