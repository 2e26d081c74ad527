"""Distinguishing a frozen Postgres from a slow statement: a server that is only busy still accepts a new connection."""

import threading
import time
from typing import TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.rows import TupleRow

from app.core.settings import settings

T = TypeVar("T")

CONNECT_SECONDS = 3
_LONGEST_STATEMENT_SECONDS = 120
_SILENCE_SECONDS = 2

_probing = threading.Lock()
_heard_at = 0.0
suspected = False
"""While it is set, calls are refused at once instead of each waiting to find out."""


def record_reply() -> float:
    """Record that Postgres has answered on some connection, so it is not frozen. Returns the time."""
    global suspected, _heard_at
    suspected, _heard_at = False, time.monotonic()
    return _heard_at


def record_connect_timeout() -> None:
    global suspected
    suspected = time.monotonic() - _heard_at > _SILENCE_SECONDS


def refuse_if_frozen() -> None:
    if suspected and is_frozen():
        raise psycopg.OperationalError("Postgres is frozen.")


def is_frozen() -> bool:
    """After a silence, one thread tries a new connection. The others get the last result."""
    if time.monotonic() - _heard_at > _SILENCE_SECONDS and _probing.acquire(blocking=False):
        try:
            psycopg.connect(settings().database_url, connect_timeout=CONNECT_SECONDS).close()
            record_reply()
        except psycopg.errors.ConnectionTimeout:
            record_connect_timeout()
        except psycopg.OperationalError:
            record_reply()  # A server that refuses the connection is not frozen.
        finally:
            _probing.release()
    return suspected


class WatchedConnection(psycopg.Connection[TupleRow]):
    """Gives up on a frozen Postgres, as `Pipeline` does. A plain connection would wait for ever."""

    def wait(self, gen: PQGen[T], interval: float = 1, timeout: float | None = None) -> T:
        return super().wait(self._unless_frozen(gen), interval, timeout)

    def _unless_frozen(self, steps: PQGen[T]) -> PQGen[T]:
        """psycopg sends an empty `ready` after each `interval` of silence."""
        until = time.monotonic() + _LONGEST_STATEMENT_SECONDS
        try:
            waiting_for = next(steps)
            while True:
                ready = yield waiting_for
                if not ready and (is_frozen() or time.monotonic() > until):
                    self.close()
                    raise psycopg.OperationalError("Postgres did not answer.")
                waiting_for = steps.send(ready)
        except StopIteration as finished:
            result: T = finished.value
            return result
