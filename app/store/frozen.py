"""Telling a frozen Postgres from a slow statement: a server that is only busy still greets a new connection."""

import threading
import time

import psycopg

from app.settings import settings

CONNECT_SECONDS = 3
_TRUSTED_SECONDS = 2

_asking = threading.Lock()
_greeted_at = 0.0
suspected = False
"""While it is set, calls are refused at once instead of each waiting to find out."""


def is_frozen() -> bool:
    """One thread asks at a time. The others get the last answer."""
    global suspected, _greeted_at
    if (suspected or time.monotonic() - _greeted_at > _TRUSTED_SECONDS) and _asking.acquire(blocking=False):
        try:
            psycopg.connect(settings().database_url, connect_timeout=CONNECT_SECONDS).close()
            suspected = False
        except psycopg.OperationalError as error:
            suspected = isinstance(error, psycopg.errors.ConnectionTimeout)  # A refusal is an answer too.
        finally:
            _greeted_at = time.monotonic()
            _asking.release()
    return suspected
