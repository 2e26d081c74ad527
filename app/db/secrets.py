"""Keys that are generated once and kept."""

import hmac
from collections.abc import Callable
from functools import cache

from app.core.ids import new_secret
from app.core.settings import settings
from app.db.pool import connect


def stored_secret(name: str, generate: Callable[[], str]) -> str:
    # A connection of its own, since the first use may come inside a change that holds one of the pool's.
    with connect() as connection:
        connection.execute("INSERT INTO secrets VALUES (%s, %s) ON CONFLICT DO NOTHING", (name, generate()))
        (value,) = next(connection.execute("SELECT value FROM secrets WHERE name = %s", (name,)))
    return str(value)


@cache
def signing_key() -> bytes:
    return (settings().secret_key or stored_secret("signing", new_secret)).encode()


def signed(words: str) -> str:
    """A signature of those words, for a link."""
    return hmac.digest(signing_key(), words.encode(), "sha256").hex()[:32]
