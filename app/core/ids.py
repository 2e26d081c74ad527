"""Task ids, random ids and secrets."""

import re
import secrets
from hashlib import sha256

_TASK_ID = re.compile(r"(?:t-|#)?([0-9]{1,9})", re.IGNORECASE)


def task_id(number: int) -> str:
    return f"T-{number}"


def task_number(text: str) -> int | None:
    """The number in `T-42`, `t-42`, `#42` or `42`. Nothing less than a whole id matches."""
    match = _TASK_ID.fullmatch(text.strip())
    return int(match[1]) if match else None


def new_id(prefix: str) -> str:
    """Random, so that a write needs no round trip to learn it and a restored backup never reuses one."""
    return f"{prefix}_{secrets.token_hex(8)}"


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_hex(24)


def hashed(secret: str) -> bytes:
    """Secrets are long and random, so a fast hash is enough to store them."""
    return sha256(secret.encode(errors="replace")).digest()
