"""Signed-in browsers."""

from app.ids import hashed, new_id, new_secret
from app.store.sql import database, transaction
from app.store.tables.credentials import Device


def sign_in(person_id: str, workspace_id: int | None) -> str:
    """The secret for the browser's cookie."""
    secret = new_secret()
    with transaction() as sql:
        sql.insert(Device, id=new_id("d"), hash=hashed(secret), person_id=person_id, workspace_id=workspace_id)
    return secret


def member_behind(secret: str) -> tuple[int, str] | None:
    """The workspace that the device has open, and its person's membership there."""
    with database() as sql:
        row = sql.one(
            """SELECT m.workspace_id, m.id FROM devices d
               JOIN actors m ON m.person_id = d.person_id AND m.kind = 'member' AND m.removed_at IS NULL
               WHERE d.hash = %(hash)s ORDER BY m.workspace_id IS NOT DISTINCT FROM d.workspace_id DESC,
                        m.created_at""",
            hash=hashed(secret),
        )
    return (row.workspace_id, row.id) if row else None
