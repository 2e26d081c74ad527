"""OAuth's own records. Only access tokens are in `tokens`, so nothing here can serve as a bearer."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base, Key, Now, Off, Ref, Words, WorkspaceId


class Registration(Base):
    """A client, as it described itself."""

    __tablename__ = "oauth_clients"

    id: Mapped[Key]
    secret_hash: Mapped[bytes | None]
    name: Mapped[str]
    redirect_uris: Mapped[Words]
    created_at: Mapped[Now]


class Grant(Base):
    """Ties a connection to the client that signed in as it."""

    __tablename__ = "oauth_grants"

    actor_id: Mapped[Key] = mapped_column(ForeignKey("actors.id", ondelete="CASCADE"))
    client_id: Mapped[Ref] = mapped_column(ForeignKey("oauth_clients.id"), index=True)


class AuthorizationCode(Base):
    """A person's consent, until the client collects it."""

    __tablename__ = "oauth_codes"

    hash: Mapped[bytes] = mapped_column(primary_key=True)
    client_id: Mapped[Ref] = mapped_column(ForeignKey("oauth_clients.id", ondelete="CASCADE"))
    redirect_uri: Mapped[str | None]
    code_challenge: Mapped[str]
    workspace_id: Mapped[WorkspaceId]
    member_id: Mapped[Ref]
    name: Mapped[str]
    scope: Mapped[str]
    may_relay: Mapped[Off]
    actor_id: Mapped[Ref | None]  # The connection that it replaces; once spent, the one that it signed in.
    spent: Mapped[Off]
    expires_at: Mapped[datetime]


class RefreshToken(Base):
    __tablename__ = "oauth_refresh_tokens"

    hash: Mapped[bytes] = mapped_column(primary_key=True)
    actor_id: Mapped[Ref] = mapped_column(ForeignKey("oauth_grants.actor_id", ondelete="CASCADE"), index=True)
    used_at: Mapped[datetime | None]  # It is kept after use, so that a late reuse is noticed.
    expires_at: Mapped[datetime]
