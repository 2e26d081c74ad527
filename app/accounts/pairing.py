"""Signing a phone in with a code that a signed-in device shows. An installed iOS app cannot be handed a link."""

import re
import secrets
import unicodedata
from datetime import timedelta
from typing import Any

from app.accounts.devices import Visit
from app.accounts.throttle import Limit
from app.core.ids import hashed
from app.core.refusals import Refusal, invalid
from app.db.sql import Sql, database

GOOD_FOR = timedelta(minutes=10)
LENGTH = 8
# Crockford's alphabet, whose look-alike letters stand for digits. Eight of these are 40 bits.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOK_ALIKES = str.maketrans("OIL", "011")
_WRONG_CODES = Limit("wrong codes", 10, timedelta(minutes=15))


def new_code(visit: Visit) -> str:
    """It takes the place of the device's earlier code."""
    code = "".join(secrets.choice(_ALPHABET) for _ in range(LENGTH))
    with database() as sql:
        sql.one(
            """INSERT INTO pairing_codes (device_id, hash, workspace_id, expires_at)
               VALUES (%(device)s, %(hash)s, %(workspace)s, dibs_now() + %(life)s)
               ON CONFLICT (device_id) DO UPDATE SET hash = excluded.hash, workspace_id = excluded.workspace_id,
                   expires_at = excluded.expires_at, spent_by = NULL RETURNING 1""",
            device=visit.device_id,
            hash=hashed(code),
            workspace=visit.workspace_id,
            life=GOOD_FOR,
        )
    return f"{code[:4]}-{code[4:]}"


def spend_code(typed: str, address: str, phone: str) -> tuple[str, int | None]:
    """The person and workspace to sign in to."""
    code = _read(typed)
    if len(code) != LENGTH:
        raise invalid("code", f"A code has {LENGTH} letters and digits.", "Check it against the other screen.")
    with database() as sql:
        _WRONG_CODES.take(sql, address)
        spent = sql.one(
            """UPDATE pairing_codes p SET spent_by = %(phone)s FROM devices d
               WHERE p.hash = %(hash)s AND p.spent_by IS NULL AND p.expires_at > dibs_now() AND d.id = p.device_id
               RETURNING d.person_id, p.workspace_id""",
            hash=hashed(code),
            phone=phone,
        )
        if spent is None:
            raise _dead_code()
        _WRONG_CODES.give_back(sql, address)
    return spent.person_id, spent.workspace_id


def confirm_code(typed: str, sql: Sql) -> None:
    """The device that showed it may have been signed out since it was spent."""
    if not sql.value("SELECT true FROM pairing_codes WHERE hash = %(hash)s", hash=hashed(_read(typed))):
        raise _dead_code()


def code_state(visit: Visit) -> Any:
    """Whether the device's code is `live`, and whom it was `spent_by`. None if it has shown none."""
    with database() as sql:
        return sql.one(
            "SELECT spent_by, expires_at > dibs_now() AS live FROM pairing_codes WHERE device_id = %(device)s",
            device=visit.device_id,
        )


def _read(typed: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", typed[:100])).upper().translate(_LOOK_ALIKES)


def _dead_code() -> Refusal:
    return invalid("code", "That code is wrong, used or expired.", "Check it, or show a new one.")
