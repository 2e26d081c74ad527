"""Telling a frozen Postgres from a slow statement: a server that is only busy still greets a new connection."""

import threading
import time

import psycopg

from app.core.settings import settings

CONNECT_SECONDS = 3
_TRUSTED_SECONDS = 2

_asking = threading.Lock()
_heard_at = 0.0
suspected = False
"""While it is set, calls are refused at once instead of each waiting to find out."""


def heard() -> float:
    """Any connection's answer clears it of suspicion. Returns the time."""
    global suspected, _heard_at
    suspected, _heard_at = False, time.monotonic()
    return _heard_at


def gave_no_greeting() -> None:
    global suspected
    suspected = time.monotonic() - _heard_at > _TRUSTED_SECONDS


def is_frozen() -> bool:
    """One thread asks at a time. The others get the last answer."""
    if time.monotonic() - _heard_at > _TRUSTED_SECONDS and _asking.acquire(blocking=False):
        try:
            psycopg.connect(settings().database_url, connect_timeout=CONNECT_SECONDS).close()
            heard()
        except psycopg.errors.ConnectionTimeout:
            gave_no_greeting()
        except psycopg.OperationalError:
            heard()  # A refusal is an answer too.
        finally:
            _asking.release()
    return suspected
