"""Making workspaces, people and memberships."""

from dataclasses import dataclass

from psycopg.types.json import Jsonb

from app.accounts.people import Label, load_person
from app.change import change
from app.core.actors import Caller
from app.core.arguments import Args
from app.core.ids import new_id
from app.core.names import same_name
from app.core.refusals import forbidden, invalid
from app.db.enums import ActorKind, Role
from app.db.events import EventType
from app.db.sql import Sql, Transaction, transaction
from app.db.tables.workspaces import ActorRow, Person
from app.db.transactions import Change
from app.tasks.rules.placing import DEFAULT_COLUMNS


def create_workspace(sql: Transaction, name: str, time_zone: str = "UTC") -> int:
    # A welcome link creates a first owner, so none may work once there is a workspace.
    sql.defer("DELETE FROM links WHERE purpose = 'welcome'")
    (workspace_id,) = sql.values(
        int,
        "INSERT INTO workspaces (name, time_zone, columns) VALUES (%(name)s, %(zone)s, %(columns)s) RETURNING id",
        name=name,
        zone=time_zone,
        columns=Jsonb(DEFAULT_COLUMNS),
    )
    return workspace_id


def person_by_email(sql: Transaction, email: str, name: str | None = None) -> Person:
    """The person with this address, created if there is none."""
    return sql.only(
        Person,
        """INSERT INTO people (id, email, name) VALUES (%(id)s, %(email)s, %(name)s)
           ON CONFLICT (lower(email)) DO UPDATE SET email = people.email RETURNING *""",
        id=new_id("p"),
        email=email,
        name=name or email.partition("@")[0],
    )


def add_member(c: Change, person: Person, role: str, invited_by: str | None = None) -> str:
    """Returns the membership's id."""
    member_id = new_id("a")
    c.insert(
        ActorRow,
        id=member_id,
        workspace_id=c.workspace.id,
        kind=ActorKind.MEMBER,
        name=person.name,
        person_id=person.id,
        member_id=member_id,
        role=Role(role),
        scope="person",
    )
    c.event(EventType.JOINED, name=person.name, role=role, invitedBy=invited_by)
    return member_id


@dataclass(frozen=True, slots=True)
class Membership:
    id: str
    role: Role
    workspace_id: int
    workspace: str
    """Its name."""


def memberships(sql: Sql, person_id: str) -> list[Membership]:
    return sql.all(
        Membership,
        """SELECT m.id, m.role, m.workspace_id, w.name AS workspace
           FROM actors m JOIN workspaces w ON w.id = m.workspace_id
           WHERE m.person_id = %(person)s AND m.kind = 'member' AND m.removed_at IS NULL ORDER BY m.created_at""",
        person=person_id,
    )


class NewWorkspace(Args):
    name: Label


def start_another(person_id: str, args: NewWorkspace) -> int:
    """Only owners may, so that inviting a viewer does not let them create workspaces."""
    with transaction() as sql:
        theirs = memberships(sql, person_id)
        if not (owned := [each for each in theirs if each.role == Role.OWNER]):
            raise forbidden("Only an owner can start another workspace.", "Ask an owner to start it and invite you.")
        if any(same_name(each.workspace, args.name) for each in theirs):
            raise invalid("name", f"You already have a workspace called {args.name}.", "Choose another name.")
        (zone,) = sql.values(str, "SELECT time_zone FROM workspaces WHERE id = %(id)s", id=owned[0].workspace_id)
        workspace_id = create_workspace(sql, args.name, zone)
    person = load_person(person_id)
    with change(Caller(workspace_id)) as c:
        add_member(c, person, "owner")
    return workspace_id
