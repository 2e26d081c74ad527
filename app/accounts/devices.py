"""Signed-in browsers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from app.core.ids import hashed, new_id, new_secret
from app.db.enums import ActorKind
from app.db.orm import NOW, orm_session
from app.db.sql import database
from app.db.tables.credentials import Device
from app.db.tables.workspaces import ActorRow, Person

IDLE_LIMIT = timedelta(days=90)
# Edge's user agent names Chrome too, so the order matters: the first match wins.
_BROWSERS = {"Edg": "Edge", "Firefox": "Firefox", "FxiOS": "Firefox", "CriOS": "Chrome", "Chrome": "Chrome"}
_SYSTEMS = {name: name for name in ("iPhone", "iPad", "Android", "Windows", "Mac", "Linux")} | {"CrOS": "ChromeOS"}

_VISIT = f"""
    SELECT d.id AS device_id, d.person_id, m.workspace_id, m.id AS member_id,
           m.workspace_id <> d.workspace_id AS moved, d.seen_at < dibs_now() - interval '1 hour' AS returning
    FROM devices d LEFT JOIN actors m ON m.person_id = d.person_id AND m.kind = 'member' AND m.removed_at IS NULL
    WHERE d.hash = %(hash)s AND d.seen_at > dibs_now() - interval '{IDLE_LIMIT.days} days'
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
    """The device was last seen over an hour ago."""


Proof = Callable[[Session], object]
"""Checks the password, link or code again inside the sign-in's transaction, and refuses if it is no longer valid."""


def sign_in(
    person_id: str, workspace_id: int | None, user_agent: str = "", proof: Proof | None = None, prefix: str = ""
) -> str:
    """Record a new device, and return the secret for its cookie."""
    secret = new_secret(prefix)
    device = Device(
        id=new_id("d"),
        hash=hashed(secret),
        person_id=person_id,
        workspace_id=workspace_id,
        name=device_name(user_agent),
    )
    with orm_session() as session:
        session.add(device)
        # The insert locks the person's row, so `sign_out_others` either sees this device or has already run.
        session.flush()
        if proof:
            proof(session)
    return secret


def device_name(user_agent: str) -> str:
    browser = next((name for mark, name in _BROWSERS.items() if mark in user_agent), None)
    system = next((name for mark, name in _SYSTEMS.items() if mark in user_agent), None)
    browser = browser or ("Safari" if "AppleWebKit" in user_agent else "A browser")
    return f"{browser} on {system}" if system else browser


def visit_of(secret: str) -> Visit | None:
    """Every page asks this, so it is one prepared statement and not a session's four round trips."""
    with database() as sql:
        visit = sql.one(Visit, _VISIT, hash=hashed(secret))
    if visit and (visit.returning or visit.moved):
        with orm_session() as session:
            _record_visit(session, visit.device_id, visit.workspace_id)
    return visit


def is_signed_in(device_id: str) -> bool:
    """Every live page asks this at each change, so it too is one prepared statement."""
    with database() as sql:
        return sql.exists("SELECT FROM devices WHERE id = %(id)s", id=device_id)


def open_workspace(visit: Visit, workspace_id: int) -> bool:
    """False if the person is not in it."""
    theirs = select(ActorRow.workspace_id).filter_by(person_id=visit.person_id, kind=ActorKind.MEMBER, removed_at=None)
    with orm_session() as session:
        if belongs := workspace_id in session.scalars(theirs).all():
            _record_visit(session, visit.device_id, workspace_id)
    return belongs


def _record_visit(session: Session, device_id: str, workspace_id: int | None) -> None:
    session.execute(update(Device).filter_by(id=device_id).values(workspace_id=workspace_id, seen_at=NOW))


def devices_of(person_id: str) -> Sequence[Device]:
    in_use = select(Device).where(Device.person_id == person_id, Device.seen_at > NOW - IDLE_LIMIT)
    with orm_session() as session:
        return session.scalars(in_use.order_by(Device.seen_at.desc())).all()


def sign_out(person_id: str, device_id: str) -> None:
    with orm_session() as session:
        session.execute(delete(Device).filter_by(person_id=person_id, id=device_id))


def sign_out_others(session: Session, person_id: str, keep: str | None) -> None:
    session.execute(select(Person.id).filter_by(id=person_id).with_for_update())  # Waits for sign-ins under way.
    session.execute(delete(Device).where(Device.person_id == person_id, Device.id.is_distinct_from(keep)))
