"""An OAuth client's sign-in: a person's consent, the tokens that it yields, and their renewal."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from app.accounts.connections import SIGNED_IN
from app.accounts.offboarding import take_back_work, void_tokens
from app.accounts.people import Label
from app.accounts.tokens import add_connection, check_grantable, issue_token
from app.core.arguments import Args, Name
from app.core.ids import hashed, new_secret
from app.core.refusals import Code, invalid, unauthorized
from app.core.replies import Reply
from app.core.settings import settings
from app.db.events import EventType
from app.db.sql import Sql
from app.db.tables.oauth import AuthorizationCode, RefreshToken
from app.db.tables.workspaces import ActorRow
from app.db.transactions import Change

SCOPES = ("read", "write", "full")
CODE_LIFE = timedelta(minutes=10)
REFRESH_LIFE = timedelta(days=90)
_REUSED = "An old refresh token was used again, by a thief or a long-idle process, so the client must sign in again."

_REPLACEABLE = f"""
    SELECT a.*, w.name AS workspace, g.client_id, u.last_call_at, {SIGNED_IN} AS signed_in
    FROM actors a JOIN workspaces w ON w.id = a.workspace_id JOIN oauth_grants g ON g.actor_id = a.id
    JOIN oauth_clients o ON o.id = g.client_id LEFT JOIN usage u ON u.actor_id = a.id
    WHERE a.person_id = %(person)s AND a.removed_at IS NULL
      AND o.name = (SELECT name FROM oauth_clients WHERE id = %(client)s) ORDER BY a.created_at DESC"""
_OWN_GRANT = """SELECT a.* FROM actors a JOIN oauth_grants g ON g.actor_id = a.id
                WHERE a.id = %(id)s AND a.member_id = %(actor)s AND a.removed_at IS NULL"""


class Consent(Args):
    workspace: int
    name: Label
    scope: Literal["read", "write", "full"]
    may_relay: bool = False
    replaces: Name | None = None


@dataclass(frozen=True, slots=True)
class EarlierConnection:
    id: str
    name: str
    scope: str
    may_relay: bool
    created_at: datetime
    workspace_id: int
    workspace: str
    client_id: str
    last_call_at: datetime | None
    signed_in: bool


def replaceable(sql: Sql, person_id: str, client_id: str) -> list[EarlierConnection]:
    """The person's connections from clients of the same name. Some clients register afresh at every sign-in."""
    return sql.all(EarlierConnection, _REPLACEABLE, person=person_id, client=client_id)


def record_consent(
    c: Change, consent: Consent, code: str, *, client_id: str, redirect_uri: str | None, code_challenge: str
) -> None:
    """No connection is made until the client redeems the code."""
    check_grantable(c, consent.scope)
    if consent.replaces and not c.one(ActorRow, _OWN_GRANT, id=consent.replaces):
        raise invalid("replaces", f"That connection is not in {c.workspace.name}.", "Choose its workspace.")
    c.insert(
        AuthorizationCode,
        hash=hashed(code),
        workspace_id=c.workspace.id,
        member_id=str(c.actor.member_id),
        name=consent.name,
        scope=consent.scope,
        may_relay=consent.may_relay,
        actor_id=consent.replaces,
        expires_at=c.now + CODE_LIFE,
        client_id=client_id,
        redirect_uri=redirect_uri,
        code_challenge=code_challenge,
    )


def redeem(c: Change, code_hash: bytes) -> Reply:
    """Exchange an authorization code for tokens. The change's caller is the person who consented."""
    code = c.one(
        AuthorizationCode, "SELECT * FROM oauth_codes WHERE hash = %(hash)s AND expires_at > %(now)s", hash=code_hash
    )
    if code is None:
        raise unauthorized()
    earlier = c.one(ActorRow, _OWN_GRANT, id=code.actor_id)
    if code.spent:
        if earlier:
            sign_out(c, earlier.id, earlier.name, "Its sign-in code was used twice.")
        raise c.commit_despite(unauthorized())
    if earlier:
        connection_id = _reconnect(c, earlier, code)
    else:
        connection_id = add_connection(c, code.member_id, code.name, code.scope, may_relay=code.may_relay)
    c.defer(
        """INSERT INTO oauth_grants VALUES (%(id)s, %(client)s)
           ON CONFLICT (actor_id) DO UPDATE SET client_id = excluded.client_id""",
        id=connection_id,
        client=code.client_id,
    )
    c.update(AuthorizationCode, code, spent=True, actor_id=connection_id)
    return _tokens(c, connection_id, code.scope)


def refresh(c: Change, token_hash: bytes) -> Reply:
    """The change's caller is the connection. Processes that share a refresh token may all use it for a short time."""
    used = c.one(
        RefreshToken,
        "SELECT * FROM oauth_refresh_tokens WHERE hash = %(hash)s AND expires_at > %(now)s",
        hash=token_hash,
    )
    if used is None:
        raise unauthorized()
    if used.used_at is None:
        c.update(RefreshToken, used, used_at=c.now)
    elif used.used_at < c.after(-settings().refresh_grace_seconds):
        # The token was used twice, so it may be stolen, and either user could be the thief.
        c.event(EventType.REFUSED, code=Code.UNAUTHORIZED, message=_REUSED)
        sign_out(c, used.actor_id, c.actor.name, _REUSED)
        raise c.commit_despite(unauthorized())
    return _tokens(c, used.actor_id, c.actor.scope.label)


def sign_out(c: Change, connection_id: str, name: str, why: str) -> None:
    """The connection stays, with what is assigned to it, for the client to sign in to again."""
    void_tokens(c, [connection_id])
    c.event(EventType.SIGNED_OUT, name=name, reason=why)


def _reconnect(c: Change, earlier: ActorRow, code: AuthorizationCode) -> str:
    """The same actor carries on, with its runs and assignments, and its old tokens stop working."""
    void_tokens(c, [earlier.id])
    c.event(EventType.RECONNECTED, name=code.name, scope=code.scope, mayRelay=code.may_relay or None)
    c.update(ActorRow, earlier, name=code.name, scope=code.scope, may_relay=code.may_relay)
    if code.scope == "read":
        take_back_work(c, [earlier.id], f"{code.name} was narrowed to read.")
    return earlier.id


def _tokens(c: Change, connection_id: str, scope: str) -> Reply:
    seconds, refresh_token = settings().access_token_seconds, new_secret("dibs_refresh_")
    c.insert(RefreshToken, hash=hashed(refresh_token), actor_id=connection_id, expires_at=c.now + REFRESH_LIFE)
    return {
        "access_token": issue_token(c, connection_id, c.after(seconds)),
        "token_type": "Bearer",
        "expires_in": seconds,
        "refresh_token": refresh_token,
        "scope": " ".join(SCOPES[: SCOPES.index(scope) + 1]),
    }
