"""One-time links. Only a POST spends one, because mail scanners open links too."""

from datetime import timedelta
from enum import StrEnum

from sqlalchemy import ColumnElement, and_, delete, select
from sqlalchemy.orm import Session

from app.core.ids import hashed, new_secret
from app.core.refusals import Refusal, not_found
from app.core.settings import settings
from app.db.enums import Role
from app.db.orm import NOW, orm_session
from app.db.sql import Transaction
from app.db.tables.credentials import Invitation, Link
from app.db.tables.workspaces import ActorRow
from app.db.transactions import Change


class Purpose(StrEnum):
    """Each is also the first part of its link's path."""

    WELCOME = "welcome"
    SIGN_IN = "sign-in"
    RESET = "reset"
    JOIN = "join"


GOOD_FOR = {
    Purpose.WELCOME: timedelta(days=1),
    Purpose.SIGN_IN: timedelta(hours=1),
    Purpose.RESET: timedelta(hours=1),
    Purpose.JOIN: timedelta(days=7),
}


def issue(session: Session, purpose: Purpose, person_id: str | None = None, workspace_id: int | None = None) -> str:
    """Store a new link, and return its URL."""
    secret = new_secret()
    session.add(
        Link(
            hash=hashed(secret),
            purpose=purpose.value,
            person_id=person_id,
            workspace_id=workspace_id,
            expires_at=NOW + GOOD_FOR[purpose],
        )
    )
    return _url(purpose, secret)


def issue_for_invitation(c: Change, invitation: Invitation) -> str:
    """As `issue`, in the change that stores the invitation."""
    secret = new_secret()
    c.insert(
        Link,
        hash=hashed(secret),
        purpose=Purpose.JOIN.value,
        workspace_id=invitation.workspace_id,
        invitation_id=invitation.id,
        expires_at=invitation.expires_at,
    )
    return _url(Purpose.JOIN, secret)


def _url(purpose: Purpose, secret: str) -> str:
    """The host never comes from a request, which could name any."""
    return f"{settings().base_url}/{purpose}/{secret}"


def sign_in_link(person_id: str, workspace_id: int | None = None) -> str:
    with orm_session() as session:
        return issue(session, Purpose.SIGN_IN, person_id, workspace_id)


def reset_link(person_id: str) -> str:
    with orm_session() as session:
        return issue(session, Purpose.RESET, person_id)


def first_owner(session: Session) -> str | None:
    owners = select(ActorRow.person_id).filter_by(role=Role.OWNER, removed_at=None).order_by(ActorRow.created_at)
    return session.scalar(owners.limit(1))


def welcome_link() -> str:
    """The link that creates the first owner or, once there is one, signs them in."""
    with orm_session() as session:
        if person_id := first_owner(session):
            return issue(session, Purpose.SIGN_IN, person_id)
        session.execute(delete(Link).filter_by(purpose=Purpose.WELCOME.value))
        return issue(session, Purpose.WELCOME)


def find_link(purpose: Purpose, secret: str) -> Link:
    """Refuses one that was spent or has expired."""
    with orm_session() as session:
        return _found(session.scalar(select(Link).where(_is_live(purpose, secret))))


def spend(session: Session, purpose: Purpose, secret: str) -> Link:
    return _found(session.scalar(delete(Link).where(_is_live(purpose, secret)).returning(Link)))


def spend_with_workspace(sql: Transaction, purpose: Purpose, secret: str) -> None:
    """As `spend`, in a transaction that also writes a workspace's data."""
    live = "hash = %(hash)s AND purpose = %(purpose)s AND expires_at > dibs_now()"
    _found(sql.one(Link, f"DELETE FROM links WHERE {live} RETURNING *", hash=hashed(secret), purpose=purpose.value))


def _is_live(purpose: Purpose, secret: str) -> ColumnElement[bool]:
    return and_(Link.hash == hashed(secret), Link.purpose == purpose.value, Link.expires_at > NOW)


def dead_link() -> Refusal:
    return not_found("link", "This link has been used or has expired.", "Ask for a new one.")


def _found(link: Link | None) -> Link:
    if link is None:
        raise dead_link()
    return link
