"""Signing a phone in with a code that a signed-in device shows. An installed iOS app cannot be handed a link."""

import re
import secrets
import unicodedata
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.accounts.devices import Visit
from app.accounts.links import first_owner
from app.accounts.throttle import Limit
from app.core.ids import hashed
from app.core.refusals import Refusal, invalid
from app.db.orm import NOW, orm_session
from app.db.sql import database
from app.db.tables.credentials import Device, Link
from app.db.tables.pairing import PairingCode

GOOD_FOR = timedelta(minutes=10)
LENGTH = 8
# Crockford's alphabet, whose look-alike letters stand for digits. Eight of these are 40 bits.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOK_ALIKES = str.maketrans("OIL", "011")
# A code that `dibs up` prints belongs to no device, so it is kept as a one-time link with this purpose.
_PRINTED = "pair"
_WRONG_CODES = Limit("wrong codes", 10, timedelta(minutes=15))


@dataclass(frozen=True, slots=True)
class CodeState:
    live: bool
    spent_by: str | None
    """The name of the phone that used the code."""


def new_code(visit: Visit) -> str:
    """It replaces the device's earlier code."""
    code, code_hash = _random_code()
    values = {"hash": code_hash, "workspace_id": visit.workspace_id, "expires_at": NOW + GOOD_FOR, "spent_by": None}
    new = insert(PairingCode).values(device_id=visit.device_id, **values)
    with orm_session() as session:
        session.execute(new.on_conflict_do_update(index_elements=[PairingCode.device_id], set_=values))
    return code


def new_owner_code() -> str:
    """For the server's own terminal. It signs in the first owner, whose account may be created after it is shown."""
    code, code_hash = _random_code()
    with orm_session() as session:
        session.execute(delete(Link).filter_by(purpose=_PRINTED))
        session.add(Link(hash=code_hash, purpose=_PRINTED, person_id=first_owner(session), expires_at=NOW + GOOD_FOR))
    return code


def _random_code() -> tuple[str, bytes]:
    code = "".join(secrets.choice(_ALPHABET) for _ in range(LENGTH))
    return f"{code[:4]}-{code[4:]}", hashed(code)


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
        person_id = session.get_one(Device, spent.device_id).person_id if spent else _owner_behind(code, session)
    with database() as sql:
        _WRONG_CODES.give_back(sql, address)
    return person_id, spent.workspace_id if spent else None


def _owner_behind(code: str, session: Session) -> str:
    printed = session.scalar(select(Link).filter_by(hash=hashed(code), purpose=_PRINTED).where(Link.expires_at > NOW))
    if printed is None:
        raise _dead_code()
    if person_id := printed.person_id or first_owner(session):
        return person_id
    raise invalid("code", "There is no account yet.", "Create yours with the link that `dibs up` printed, then retry.")


def confirm_code(typed: str, session: Session) -> None:
    """The device that showed it may have been signed out since it was spent. A printed code is spent only here."""
    code_hash = hashed(_normalized(typed))
    printed = delete(Link).filter_by(hash=code_hash, purpose=_PRINTED).returning(Link.hash)
    if not (session.scalar(select(PairingCode).filter_by(hash=code_hash)) or session.scalar(printed)):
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
