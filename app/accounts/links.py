"""One-time links."""

from datetime import timedelta

from app.ids import hashed, new_secret
from app.settings import settings
from app.store.sql import database
from app.store.tables.credentials import Link

GOOD_FOR = timedelta(hours=1)


def sign_in_link(person_id: str, workspace_id: int | None = None) -> str:
    secret = new_secret()
    with database() as sql:
        sql.one(
            """INSERT INTO links (hash, purpose, person_id, workspace_id, expires_at)
               VALUES (%(hash)s, 'sign-in', %(person)s, %(workspace)s, dibs_now() + %(life)s) RETURNING 1""",
            hash=hashed(secret),
            person=person_id,
            workspace=workspace_id,
            life=GOOD_FOR,
        )
    return f"{settings().base_url}/sign-in/{secret}"


def spend(secret: str) -> Link | None:
    with database() as sql:
        link: Link | None = sql.one(
            "DELETE FROM links WHERE hash = %(hash)s AND expires_at > dibs_now() RETURNING *",
            hash=hashed(secret),
        )
    return link
