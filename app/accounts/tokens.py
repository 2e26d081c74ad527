"""Connections, and the bearer tokens that stand for them."""

from datetime import datetime
from functools import lru_cache

from app.actors import Scope
from app.arguments import Args
from app.catalogue import operation
from app.ids import hashed, new_id, new_secret
from app.refusals import unauthorized
from app.replies import Reply, lean
from app.store.events import Happened
from app.store.sql import database
from app.store.tables.credentials import Token
from app.store.tables.workspaces import ActorRow
from app.store.transactions import Change, Reading


def add_connection(c: Change, member_id: str, name: str, scope: str, *, may_relay: bool = False) -> str:
    """The connection's id."""
    connection = c.insert(
        ActorRow,
        id=new_id("a"),
        workspace_id=c.workspace.id,
        kind="connection",
        name=name,
        person_id=c.value("SELECT person_id FROM actors WHERE id = %(id)s", id=member_id),
        member_id=member_id,
        scope=scope,
        may_relay=may_relay,
    )
    c.event(Happened.CONNECTED, name=name, scope=scope)
    return connection.id


def issue_token(c: Change, connection_id: str, expires_at: datetime | None = None) -> str:
    token = new_secret("dibs_")
    c.insert(Token, hash=hashed(token), workspace_id=c.workspace.id, actor_id=connection_id, expires_at=expires_at)
    return token


@lru_cache(maxsize=10_000)
def bearer_of(token_hash: bytes) -> tuple[int, str]:
    """A token's workspace and connection. Those never change; whether it still holds is each transaction's to check."""
    with database() as sql:
        row = sql.one("SELECT workspace_id, actor_id FROM tokens WHERE hash = %(hash)s", hash=token_hash)
    if row is None:
        raise unauthorized()
    return row.workspace_id, row.actor_id


@operation(Scope.READ, "GET /me", tool=False)
def whoami(r: Reading, args: Args) -> Reply:
    """The caller's name, scope, person and workspace."""
    return lean(
        id=r.actor.id,
        name=r.actor.name,
        scope=min(r.actor.scope, Scope.PERSON).label,
        person=r.actor.member_name,
        mayRelay=r.actor.may_relay,
        workspace=r.workspace.name,
    )
