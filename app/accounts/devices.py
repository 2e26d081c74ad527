"""Signed-in browsers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select, text

from app.core.ids import hashed, new_id, new_secret
from app.db.orm import db
from app.db.sql import Sql, database, transaction
from app.db.tables.credentials import Device

IDLE_LIMIT = timedelta(days=90)
_IN_USE = f"seen_at > dibs_now() - interval '{IDLE_LIMIT.days} days'"
# A user agent also names those it descends from, so the first match is the one that counts.
_BROWSERS = {"Edg": "Edge", "Firefox": "Firefox", "FxiOS": "Firefox", "CriOS": "Chrome", "Chrome": "Chrome"}
_SYSTEMS = {name: name for name in ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")} | {"CrOS": "ChromeOS"}

_VISIT = f"""
    SELECT d.id AS device_id, d.person_id, m.workspace_id, m.id AS member_id,
           m.workspace_id <> d.workspace_id AS moved, d.seen_at < dibs_now() - interval '1 hour' AS returning
    FROM devices d LEFT JOIN actors m ON m.person_id = d.person_id AND m.kind = 'member' AND m.removed_at IS NULL
    WHERE d.hash = %(hash)s AND {_IN_USE}
    ORDER BY m.workspace_id IS NOT DISTINCT FROM d.workspace_id DESC, m.created_at LIMIT 1"""


@dataclass(frozen=True, slots=True)
class Visit:
    device_id: str
    person_id: str
    workspace_id: int | None
    """The one that the device has open. None for a person who is in no workspace."""
    member_id: str | None
    moved: bool | None
    """The person has left the workspace that was open, so another has taken its place."""
    returning: bool


Proof = Callable[[Sql], object]
"""Refuses if what the person showed has stopped counting."""


def sign_in(
    person_id: str, workspace_id: int | None, user_agent: str = "", proof: Proof | None = None, prefix: str = ""
) -> str:
    """The secret for the browser's cookie."""
    secret = new_secret(prefix)
    with transaction() as sql:
        sql.insert(
            Device,
            id=new_id("d"),
            hash=hashed(secret),
            person_id=person_id,
            workspace_id=workspace_id,
            name=device_name(user_agent),
        )
        # The insert has locked the person against `sign_out_others`, which will see this device or has already run.
        if proof:
            proof(sql)
    return secret


def device_name(user_agent: str) -> str:
    browser = next((name for mark, name in _BROWSERS.items() if mark in user_agent), None)
    system = next((name for mark, name in _SYSTEMS.items() if mark in user_agent), None)
    browser = browser or ("Safari" if "AppleWebKit" in user_agent else "A browser")
    return f"{browser} on {system}" if system else browser


def visit_of(secret: str) -> Visit | None:
    with database() as sql:
        row = sql.one(_VISIT, hash=hashed(secret))
        if row and (row.returning or row.moved):
            _open(sql, row.device_id, row.workspace_id)
    return Visit(**vars(row)) if row else None


def open_workspace(visit: Visit, workspace_id: int) -> bool:
    """False if the person is not in it."""
    with database() as sql:
        belongs = sql.one(
            """SELECT FROM actors WHERE person_id = %(person)s AND workspace_id = %(workspace)s
               AND kind = 'member' AND removed_at IS NULL""",
            person=visit.person_id,
            workspace=workspace_id,
        )
        if belongs is not None:
            _open(sql, visit.device_id, workspace_id)
    return belongs is not None


def _open(sql: Sql, device_id: str, workspace_id: int | None) -> None:
    sql.run(
        "UPDATE devices SET workspace_id = %(workspace)s, seen_at = dibs_now() WHERE id = %(id)s",
        {"workspace": workspace_id, "id": device_id},
    )


def devices_of(person_id: str) -> Sequence[Device]:
    """For pages, outside any transaction."""
    theirs = select(Device).where(Device.person_id == person_id, text(_IN_USE))
    return db.session.scalars(theirs.order_by(Device.seen_at.desc())).all()


def is_signed_in(device_id: str) -> bool:
    with database() as sql:
        return bool(sql.value("SELECT true FROM devices WHERE id = %(id)s", id=device_id))


def sign_out(sql: Sql, person_id: str, device_id: str) -> None:
    sql.defer("DELETE FROM devices WHERE person_id = %(person)s AND id = %(id)s", person=person_id, id=device_id)


def sign_out_others(sql: Sql, person_id: str, keep: str | None) -> None:
    sql.defer("SELECT FROM people WHERE id = %(person)s FOR UPDATE", person=person_id)  # Waits for sign-ins under way.
    sql.defer(
        "DELETE FROM devices WHERE person_id = %(person)s AND id IS DISTINCT FROM %(id)s", person=person_id, id=keep
    )
