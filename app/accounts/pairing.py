"""Signing a phone in with a code that a signed-in device shows. An installed iOS app cannot be handed a link."""

import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.accounts.devices import Visit
from app.accounts.throttle import Limit
from app.core.ids import hashed
from app.core.refusals import Refusal, invalid
from app.db.orm import NOW, orm_session
from app.db.sql import database
from app.db.tables.credentials import Device
from app.db.tables.pairing import PairingCode

GOOD_FOR = timedelta(minutes=10)
LENGTH = 8
# Crockford's alphabet, whose look-alike letters stand for digits. Eight of these are 40 bits.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOK_ALIKES = str.maketrans("OIL", "011")
_WRONG_CODES = Limit("wrong codes", 10, timedelta(minutes=15))


@dataclass(frozen=True, slots=True)
class CodeState:
    live: bool
    spent_by: str | None
    """The name of the phone that used the code."""


def new_code(visit: Visit) -> str:
    """It replaces the device's earlier code."""
    code = "".join(secrets.choice(_ALPHABET) for _ in range(LENGTH))
    values = {"hash": hashed(code), "workspace_id": visit.workspace_id, "expires_at": NOW + GOOD_FOR, "spent_by": None}
    new = insert(PairingCode).values(device_id=visit.device_id, **values)
    with orm_session() as session:
        session.execute(new.on_conflict_do_update(index_elements=[PairingCode.device_id], set_=values))
    return f"{code[:4]}-{code[4:]}"


def spend_code(typed: str, address: str, phone: str) -> tuple[str, int | None]:
    """The person and workspace to sign in to."""
    code = _normalized(typed)
    if len(code) != LENGTH:
        raise invalid("code", f"A code has {LENGTH} letters and digits.", "Check it against the other screen.")
    with database() as sql:
        _WRONG_CODES.take(sql, address)
    usable = update(PairingCode).filter_by(hash=hashed(code), spent_by=None).where(PairingCode.expires_at > NOW)
    with orm_session() as session:
        spent = session.scalar(usable.values(spent_by=phone).returning(PairingCode))
        if spent is None:
            raise _dead_code()
        shown_on = session.get_one(Device, spent.device_id)
    with database() as sql:
        _WRONG_CODES.give_back(sql, address)
    return shown_on.person_id, spent.workspace_id


def confirm_code(typed: str, session: Session) -> None:
    """The device that showed it may have been signed out since it was spent."""
    if session.scalar(select(PairingCode).filter_by(hash=hashed(_normalized(typed)))) is None:
        raise _dead_code()


def code_state(visit: Visit) -> CodeState | None:
    """None if the device has shown no code."""
    state = select(PairingCode.expires_at > NOW, PairingCode.spent_by).where(PairingCode.device_id == visit.device_id)
    with orm_session() as session:
        row = session.execute(state).first()
    return CodeState(*row) if row else None


def _normalized(typed: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", typed[:100])).upper().translate(_LOOK_ALIKES)


def _dead_code() -> Refusal:
    return invalid("code", "That code is wrong, used or expired.", "Check it, or show a new one.")
