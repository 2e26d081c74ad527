"""A lease token is its run's id, signed. Nothing is stored, and a retry can be given the same one."""

import hmac
import re

from app.db.secrets import signing_key

_TOKEN = re.compile(r"lt_([0-9a-f]{16})[0-9a-f]{24}")


def lease_token(run_id: str) -> str:
    signature = hmac.digest(signing_key(), b"lease:" + run_id.encode(), "sha256")
    return f"lt_{run_id.removeprefix('r_')}{signature[:12].hex()}"


def run_id_of(token: str) -> str | None:
    """None unless this server issued the token."""
    match = _TOKEN.fullmatch(token)
    return f"r_{match[1]}" if match and hmac.compare_digest(token, lease_token(f"r_{match[1]}")) else None
