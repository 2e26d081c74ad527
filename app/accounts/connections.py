"""Seeing, narrowing and disconnecting a workspace's connections."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from app.accounts.offboarding import remove, take_back_work
from app.accounts.people import Label
from app.accounts.tokens import connection_name
from app.core.actors import Scope, effective_scope
from app.core.arguments import Name, PageArgs, WriteArgs
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import Refusal, forbidden, invalid, not_found
from app.core.replies import Reply, lean, page
from app.db.enums import Role
from app.db.events import EventType
from app.db.tables.workspaces import ActorRow
from app.db.transactions import Change, Reading

SIGNED_IN = """(EXISTS (SELECT FROM tokens WHERE actor_id = a.id AND coalesce(expires_at > dibs_now(), true))
    OR EXISTS (SELECT FROM oauth_refresh_tokens WHERE actor_id = a.id AND expires_at > dibs_now()))"""
_CONNECTIONS = f"""
    SELECT a.*, m.name AS person, m.role AS person_role, o.name AS client, u.last_call_at, {SIGNED_IN} AS signed_in,
        CASE WHEN u.month = date_trunc('month', %(now)s AT TIME ZONE %(zone)s) THEN u.calls ELSE 0 END AS calls,
        (SELECT max(expires_at) FROM tokens WHERE actor_id = a.id AND o.id IS NULL) AS expires_at,
        (SELECT json_agg(json_build_array(t.number, t.title) ORDER BY t.number)
         FROM runs r JOIN tasks t ON (t.workspace_id, t.number) = (r.workspace_id, r.task)
         WHERE r.workspace_id = %(ws)s AND r.ended_at IS NULL AND r.actor_id = a.id) AS holding
    FROM actors a JOIN actors m ON m.id = a.member_id LEFT JOIN usage u ON u.actor_id = a.id
    LEFT JOIN oauth_grants g ON g.actor_id = a.id LEFT JOIN oauth_clients o ON o.id = g.client_id
    WHERE a.workspace_id = %(ws)s AND a.kind = 'connection' AND a.removed_at IS NULL
      AND a.id = coalesce(%(id)s, a.id) AND a.id > %(after)s ORDER BY a.id LIMIT %(limit)s"""


@dataclass(frozen=True, slots=True)
class _Connection:
    actor: ActorRow
    person: str
    person_role: Role
    client: str | None
    signed_in: bool
    last_call_at: datetime | None
    calls: int
    expires_at: datetime | None
    holding: list[tuple[int, str]] | None
    """The number and title of each task that it holds."""


class ConnectionId(WriteArgs):
    id: Name


class UpdateConnection(ConnectionId):
    name: Label | None = None
    scope: Literal["read", "write", "full", "person"] | None = None
    """No wider than it is."""
    may_relay: bool | None = None


def connections(r: Reading, *, id: str | None = None, after: str = "", limit: int | None = None) -> list[Reply]:
    rows = r.all(_Connection, _CONNECTIONS, zone=r.workspace.time_zone, id=id, after=after, limit=limit)
    return [_show(r, row) for row in rows]


def connection(r: Reading, connection_id: str) -> Reply:
    if not (found := connections(r, id=connection_id)):
        raise _unknown()
    return found[0]


def _show(r: Reading, row: _Connection) -> Reply:
    return lean(
        id=row.actor.id,
        name=row.actor.name,
        scope=effective_scope(row.actor.scope, row.person_role).label,
        mayRelay=row.actor.may_relay,
        person=row.person,
        mine=row.actor.member_id == r.actor.member_id,
        client=row.client,
        signedIn=row.signed_in,
        createdAt=row.actor.created_at,
        expiresAt=row.expires_at,
        lastCallAt=row.last_call_at,
        callsThisMonth=row.calls,
        holding=[{"id": task_id(number), "title": title} for number, title in row.holding or ()],
    )


@operation(Scope.PERSON, "GET /connections", tool=False)
def list_connections(r: Reading, args: PageArgs) -> Reply:
    """Every connection, with its scope, its use and the tasks that it holds."""
    rows = connections(r, after=args.cursor or "", limit=args.limit + 1)
    return page("connections", rows, args.limit, dict, lambda row: row["id"])


@operation(Scope.PERSON, "PATCH /connections/{id}", tool=False)
def update_connection(c: Change, args: UpdateConnection) -> Reply:
    """Rename or narrow a connection, or say whether it may relay your answers. Narrowing to read ends its runs."""
    row = _connection_to_manage(c, args.id)
    given = args.given({"name", "scope", "may_relay"})
    changes = {name: value for name, value in given.items() if getattr(row, name) != value}
    if args.scope and Scope[args.scope.upper()] > Scope[row.scope.upper()]:
        raise invalid("scope", "A connection can only be narrowed.", "Sign it in again, or make a new token.")
    if changes.get("may_relay") and row.member_id != c.actor.member_id:
        raise forbidden("Only its own person can let it speak for them.", "Ask them.", field="mayRelay")
    if changes:
        details = {"newName": changes.get("name"), "scope": changes.get("scope"), "mayRelay": changes.get("may_relay")}
        c.event(EventType.CONNECTION_CHANGED, name=row.name, **details)
        may_relay = row.may_relay if args.may_relay is None else args.may_relay
        scope = args.scope or row.scope
        name = connection_name(c, args.name or row.name, scope)
        c.update(ActorRow, row, name=name, scope=scope, may_relay=may_relay)
    if changes.get("scope") == "read":
        take_back_work(c, [row.id], f"{row.name} was narrowed to read.")
    return {"connection": connection(c, row.id)}


@operation(Scope.PERSON, "POST /connections/{id}/disconnect", tool=False, destructive=True)
def disconnect(c: Change, args: ConnectionId) -> Reply:
    """Revoke a connection and end its runs."""
    row = _connection_to_manage(c, args.id)
    c.event(EventType.DISCONNECTED, name=row.name)
    remove(c, [row.id], f"{row.name} was disconnected.")
    return {"id": row.id, "name": row.name}


def _connection_to_manage(c: Change, connection_id: str) -> ActorRow:
    row = c.one(
        ActorRow,
        "SELECT * FROM actors WHERE id = %(id)s AND workspace_id = %(ws)s AND kind = 'connection'"
        " AND removed_at IS NULL",
        id=connection_id,
    )
    if row is None:
        raise _unknown()
    if row.member_id != c.actor.member_id and c.actor.scope < Scope.OWNER:
        raise forbidden(f"{row.name} is someone else's connection.", "Ask them, or an owner.")
    return row


def _unknown() -> Refusal:
    return not_found("id", "There is no such connection here.", "It may have been disconnected.")
