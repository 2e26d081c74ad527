"""One-time links. Opening one only looks at it, since mail scanners open links too: a POST spends it."""

from datetime import timedelta
from enum import StrEnum

from app.core.ids import hashed, new_secret
from app.core.refusals import Refusal, not_found
from app.core.settings import settings
from app.db.sql import Sql, transaction
from app.db.tables.credentials import Link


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
_LIVE = "hash = %(hash)s AND purpose = %(purpose)s AND expires_at > dibs_now()"


def issue(
    sql: Sql,
    purpose: Purpose,
    person_id: str | None = None,
    workspace_id: int | None = None,
    invitation_id: str | None = None,
) -> str:
    """The new link. Its address never comes from a request, which could name any host."""
    secret = new_secret()
    sql.defer(
        """INSERT INTO links (hash, purpose, person_id, workspace_id, invitation_id, expires_at)
           VALUES (%(hash)s, %(purpose)s, %(person)s, %(workspace)s, %(invitation)s, dibs_now() + %(life)s)""",
        hash=hashed(secret),
        purpose=purpose.value,
        person=person_id,
        workspace=workspace_id,
        invitation=invitation_id,
        life=GOOD_FOR[purpose],
    )
    return f"{settings().base_url}/{purpose}/{secret}"


def sign_in_link(person_id: str, workspace_id: int | None = None) -> str:
    with transaction() as sql:
        return issue(sql, Purpose.SIGN_IN, person_id, workspace_id)


def welcome_link() -> str:
    """The link that makes the first owner or, once there is one, signs them in."""
    with transaction() as sql:
        if first := sql.one("SELECT * FROM actors WHERE role = 'owner' AND removed_at IS NULL ORDER BY created_at"):
            return issue(sql, Purpose.SIGN_IN, first.person_id)
        void_welcome_links(sql)
        return issue(sql, Purpose.WELCOME)


def void_welcome_links(sql: Sql) -> None:
    sql.defer("DELETE FROM links WHERE purpose = 'welcome'")


def look_at(sql: Sql, purpose: Purpose, secret: str) -> Link:
    return _found(sql.one(f"SELECT * FROM links WHERE {_LIVE}", hash=hashed(secret), purpose=purpose.value))


def spend(sql: Sql, purpose: Purpose, secret: str) -> Link:
    return _found(sql.one(f"DELETE FROM links WHERE {_LIVE} RETURNING *", hash=hashed(secret), purpose=purpose.value))


def dead_link() -> Refusal:
    return not_found("link", "This link has been used or has expired.", "Ask for a new one.")


def _found(link: Link | None) -> Link:
    if link is None:
        raise dead_link()
    return link
