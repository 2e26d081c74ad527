"""Sending several statements to Postgres in one message, prepared.

A cursor costs more Python than most of these statements cost Postgres, and its pipeline stops to poll after each
one, all while a workspace's lock is held. So this uses psycopg's libpq and adaptation layers directly.
"""

import re
import select
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import NamedTuple

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import PyFormat, Transformer
from psycopg.errors import FeatureNotSupported, InvalidSqlStatementName, ReadOnlySqlTransaction, error_from_result
from psycopg.pq import ExecStatus, Format, TransactionStatus
from psycopg.pq.abc import PGresult

from app.db.frozen import is_frozen, record_reply

Statement = tuple[str, Mapping[str, object]]
_Bound = tuple[bytes, Sequence[Buffer | None], tuple[int, ...] | None, list[Format] | None]
"""A statement's text, and its parameters' values, types and formats."""

# A prepared statement soon settles on one plan, made for the average workspace and the average filter. With this
# anywhere in it, it is planned for its own values each time: for filters that may match most of a board or none of it.
PLAN_AFRESH = "/* afresh */"
MAX_PREPARED = 500
ANSWER_SECONDS = 120
_QUIET_SECONDS = 1
_WARM_SECONDS = 0.05  # No Postgres restarts faster than this.
# A migration changed a prepared statement's columns, a pooler lost the statement, or the server became a standby.
_CURED_BY_RECONNECTING = (FeatureNotSupported, InvalidSqlStatementName, ReadOnlySqlTransaction)
_AFRESH = PLAN_AFRESH.encode()
_PLACEHOLDER = re.compile(r"%\((\w+)\)([sbt])|%%")


class Result(NamedTuple):
    columns: tuple[str, ...]
    rows: Sequence[Sequence[object]]


@lru_cache(maxsize=2048)
def _numbered(statement: str) -> tuple[bytes, tuple[str, ...], list[PyFormat]]:
    """The statement with `$1` for `%(name)s`, and the names in that order."""
    formats = {name: PyFormat(letter) for name, letter in _PLACEHOLDER.findall(statement) if name}
    names = tuple(formats)
    text = _PLACEHOLDER.sub(lambda found: f"${names.index(found[1]) + 1}" if found[1] else "%", statement)
    return text.encode(), names, list(formats.values())


@lru_cache(maxsize=2048)
def _decoded(names: tuple[bytes | None, ...]) -> tuple[str, ...]:
    return tuple((name or b"").decode() for name in names)


class Pipeline:
    """One connection, and what has been prepared on it."""

    def __init__(self, connection: psycopg.Connection, *, prepares: bool) -> None:
        self.connection = connection
        self.loans = 0
        """How often the pool has had it back."""
        self._prepares = prepares
        self._adapter = Transformer(connection)
        self._prepared: dict[object, bytes] = {}
        self._named = 0
        self._rolling_back = False
        self.read_only = False
        """Whether the transaction under way was begun as one that cannot write."""
        self._poll = select.poll()
        self._heard_at = time.monotonic()

    @property
    def overfull(self) -> bool:
        """One-off statements have piled up, and the connection is better replaced."""
        return self._named > MAX_PREPARED

    @property
    def idle(self) -> bool:
        """No transaction is open, or the last one's end is on its way."""
        return self._rolling_back or self.connection.pgconn.transaction_status == TransactionStatus.IDLE

    @property
    def dropped(self) -> bool:
        """Postgres sends nothing between exchanges unless it is closing, so this needs no round trip."""
        self.drain()
        if self.connection.closed:
            return True
        if time.monotonic() - self._heard_at < _WARM_SECONDS:
            return False
        self._poll.register(self.connection.pgconn.socket, select.POLLIN)
        return bool(self._poll.poll(0))

    def close(self) -> None:
        self.connection.close()

    def roll_back(self) -> None:
        """End any open transaction. Nothing depends on the reply, so `drain` reads it later."""
        pg = self.connection.pgconn
        self.read_only = False
        if pg.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            with self._closing_on_failure():
                pg.send_query(b"ROLLBACK")
                while pg.flush():
                    self._wait(select.POLLOUT)
                self._rolling_back = True

    def drain(self) -> None:
        """Read the reply to `roll_back`, which has usually arrived long ago."""
        if self._rolling_back:
            self._rolling_back = False
            with self._closing_on_failure():
                while self._next_result() is not None:
                    pass

    def exchange(self, statements: Sequence[Statement]) -> list[PGresult]:
        """Run them in order, stopping at the first that fails."""
        self.drain()
        bound = [self._bind(*statement) for statement in statements]
        try:
            preparing = self._send(bound)
            results = self._receive()
        except BaseException:
            self.close()  # Part of the exchange may still be unread, so the connection cannot be reused.
            raise
        self._heard_at = record_reply()
        for index, result in enumerate(results):
            if result.status == ExecStatus.FATAL_ERROR:
                error = error_from_result(result)
                if isinstance(error, ReadOnlySqlTransaction) and self.read_only:
                    raise error
                if isinstance(error, _CURED_BY_RECONNECTING):
                    self.close()
                    raise psycopg.OperationalError("The connection is out of date.") from error
                raise error
            if index in preparing:
                self._prepared.update([preparing[index]])
        return [result for index, result in enumerate(results) if index not in preparing] if preparing else results

    def load(self, result: PGresult) -> Result:
        if not result.ntuples:
            return Result((), [])
        # Read every time: a migration may change the columns under `*`, and Postgres objects only if it was prepared.
        columns = _decoded(tuple(map(result.fname, range(result.nfields))))
        self._adapter.set_pgresult(result)
        rows = self._adapter.load_rows(0, result.ntuples, tuple)
        self._adapter.set_pgresult(None)
        return Result(columns, rows)

    def _bind(self, statement: str, params: Mapping[str, object]) -> _Bound:
        text, names, formats = _numbered(statement)
        values = self._adapter.dump_sequence([params[name] for name in names], formats)
        return text, values, self._adapter.types, self._adapter.formats

    def _send(self, bound: list[_Bound]) -> dict[int, tuple[object, bytes]]:
        """Returns what is being prepared, by the place of its result."""
        pg = self.connection.pgconn
        pg.enter_pipeline_mode()
        preparing: dict[int, tuple[object, bytes]] = {}
        fresh: dict[object, bytes] = {}
        for index, (text, values, types, formats) in enumerate(bound):
            if not self._prepares or _AFRESH in text:
                pg.send_query_params(text, values, types, formats)
                continue
            key = (text, types)
            name = self._prepared.get(key) or fresh.get(key)
            if name is None:
                self._named += 1
                name = fresh[key] = b"dibs_%d" % self._named
                preparing[index + len(preparing)] = (key, name)
                pg.send_prepare(name, text, types)
            pg.send_query_prepared(name, values, formats)
        pg.pipeline_sync()
        while pg.flush():
            self._wait(select.POLLIN | select.POLLOUT)
        return preparing

    def _receive(self) -> list[PGresult]:
        pg = self.connection.pgconn
        results: list[PGresult] = []
        while True:
            if (result := self._next_result()) is None:  # Between one statement's results and the next's.
                if self.connection.closed:
                    raise psycopg.OperationalError("The connection was lost.")
            elif result.status == ExecStatus.PIPELINE_SYNC:
                pg.exit_pipeline_mode()
                return results
            else:
                results.append(result)

    def _next_result(self) -> PGresult | None:
        while self.connection.pgconn.is_busy():
            self._wait(select.POLLIN)
        return self.connection.pgconn.get_result()

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        """Losing the connection ends its transaction just as well."""
        try:
            yield
        except psycopg.OperationalError:
            self.close()

    def _wait(self, events: int) -> None:
        pg = self.connection.pgconn
        self._poll.register(pg.socket, events)
        until = time.monotonic() + ANSWER_SECONDS
        while not self._poll.poll(_QUIET_SECONDS * 1000):
            if (is_frozen() or time.monotonic() > until) and not self._poll.poll(0):
                raise psycopg.OperationalError("Postgres did not answer.")
        pg.consume_input()
