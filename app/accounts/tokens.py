"""Connections, and the bearer tokens that stand for them."""

from datetime import datetime, timedelta
from functools import lru_cache
from typing import Literal

from pydantic import Field

from app.accounts.people import Label
from app.core.actors import Scope
from app.core.arguments import Args
from app.core.catalogue import operation
from app.core.ids import hashed, new_id, new_secret
from app.core.lookalikes import could_pass_for, look_key
from app.core.refusals import forbidden, unauthorized
from app.core.replies import Reply, lean
from app.db.enums import ActorKind
from app.db.events import EventType
from app.db.sql import database
from app.db.tables.credentials import Token
from app.db.tables.workspaces import ActorRow
from app.db.transactions import Change, Reading


def connection_name(r: Reading, name: str, scope: str) -> str:
    """An agent's name is copied into all that it writes, so it must not read as a member's."""
    people = r.values(str, "SELECT name FROM actors WHERE workspace_id = %(ws)s AND kind = 'member'")
    is_a_members = any(could_pass_for(look_key(name), look_key(person)) for person in people)
    return f"{name} (agent)" if scope != "person" and is_a_members else name


def add_connection(c: Change, member_id: str, name: str, scope: str, *, may_relay: bool = False) -> str:
    """Returns the connection's id."""
    member = c.only(ActorRow, "SELECT * FROM actors WHERE id = %(id)s", id=member_id)
    name = connection_name(c, name, scope)
    connection = c.insert(
        ActorRow,
        id=new_id("a"),
        workspace_id=c.workspace.id,
        kind=ActorKind.CONNECTION,
        name=name,
        person_id=member.person_id,
        member_id=member_id,
        scope=scope,
        may_relay=may_relay,
    )
    c.event(EventType.CONNECTED, name=name, scope=scope, person=member.name, mayRelay=may_relay or None)
    return connection.id


def issue_token(c: Change, connection_id: str, expires_at: datetime | None = None) -> str:
    token = new_secret("dibs_")
    c.insert(Token, hash=hashed(token), workspace_id=c.workspace.id, actor_id=connection_id, expires_at=expires_at)
    return token


class NewToken(Args):
    name: Label
    scope: Literal["read", "write", "full", "person"]
    days: int | None = Field(None, ge=1, le=3650)
    may_relay: bool = False


def make_token(c: Change, member_id: str, args: NewToken) -> str:
    """Not an operation: a token that could make tokens would outlive its own expiry and revocation."""
    check_grantable(c, args.scope)
    connection_id = add_connection(c, member_id, args.name, args.scope, may_relay=args.may_relay)
    return issue_token(c, connection_id, c.now + timedelta(days=args.days) if args.days else None)


def check_grantable(r: Reading, scope: str) -> None:
    if Scope[scope.upper()] > r.actor.scope:
        raise forbidden("A viewer's connections can only read.", "Choose Read.", field="scope")


@lru_cache(maxsize=10_000)
def bearer_of(token_hash: bytes) -> tuple[int, str]:
    """A token's workspace and connection. They never change. Each transaction checks that the token is still valid."""
    with database() as sql:
        row = sql.one(Token, "SELECT * FROM tokens WHERE hash = %(hash)s", hash=token_hash)
    if row is None:
        raise unauthorized()
    return row.workspace_id, row.actor_id


@operation(Scope.READ, "GET /me", tool=False)
def whoami(r: Reading, args: Args) -> Reply:
    """The caller's name, scope, person and workspace."""
    return lean(
        id=r.actor.id,
        name=r.actor.name,
        scope=r.actor.scope.label,
        person=r.actor.member_name,
        mayRelay=r.actor.may_relay,
        workspace=r.workspace.name,
    )
