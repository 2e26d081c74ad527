"""Running SQL in few round trips: writes wait in a queue, and leave in one pipeline with the next read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from psycopg.pq import TransactionStatus
from psycopg.types.json import Jsonb
from sqlalchemy.dialects.postgresql import JSONB

from app.db.pipeline import Pipeline, Statement
from app.db.pool import borrowed
from app.db.tables.base import Base

Row = TypeVar("Row", bound=Base)
BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"


class Sql:
    """Statements take `%(name)s` parameters as keywords. Rows have their columns as attributes."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._loan = pipeline.loans
        self.connection = pipeline.connection
        self.known: dict[str, Any] = {}
        """Parameters that every statement may use without passing them."""
        self._queue: list[Statement] = []
        self._reads: dict[int, list[Any]] = {}  # Where the rows of each queued read will go.
        self._updates: dict[int, tuple[type[Base], Any, dict[str, Any]]] = {}

    def one(self, statement: str, /, **params: Any) -> Any:
        """The first row, or None."""
        return next(iter(self.run(statement, params)), None)

    def all(self, statement: str, /, **params: Any) -> list[Any]:
        return self.run(statement, params)

    def value(self, statement: str, /, **params: Any) -> Any:
        """The first column of the first row, or None."""
        row = self.one(statement, **params)
        return next(iter(vars(row).values())) if row else None

    def defer(self, statement: str, /, **params: Any) -> None:
        """Queue a write. Every later read sees it."""
        self._queue_updates()
        self._queue.append((statement, {**self.known, **params}))

    def insert(self, table: type[Row], /, **values: Any) -> Row:
        """Queue a new row. What comes back has only the columns that were given."""
        statement, json = _insert(table, tuple(values))
        self.defer(statement, **_wrapped(values, json))
        return cast(Row, SimpleNamespace(**values))

    def update(self, table: type[Base], row: Any, /, **values: Any) -> None:
        """Change a row that was read, in the database and in memory. Updates in a row become one statement."""
        self._updates.setdefault(id(row), (table, row, {}))[2].update(values)
        vars(row).update(values)

    def run(self, statement: str, params: dict[str, Any] | None = None) -> list[Any]:
        """Send what is queued, then this."""
        return self.ahead(statement, **params or {})()

    def ahead(self, statement: str, /, **params: Any) -> Callable[[], list[Any]]:
        """Queue a read, so that it shares the next one's round trip. Call what comes back for its rows."""
        self.defer(statement, **params)
        rows = self._reads.setdefault(len(self._queue) - 1, [])
        batch = self._queue

        def read() -> list[Any]:
            if batch is self._queue:
                self._flush()
            return rows

        return read

    def savepoint(self) -> Callable[[], None]:
        """Call what comes back to undo all that follows, whether it is still queued or was sent."""
        self.defer("SAVEPOINT part")
        batch, place = self._queue, len(self._queue)

        def undo() -> None:
            kept = place if batch is self._queue else 0
            del self._queue[kept:]
            self._reads = {at: rows for at, rows in self._reads.items() if at < kept}
            self._updates.clear()
            self.defer("ROLLBACK TO part")

        return undo

    def commit(self) -> None:
        if self.connection.pgconn.transaction_status == TransactionStatus.INERROR:
            raise RuntimeError("A failed statement was ignored.")  # Postgres would take COMMIT for ROLLBACK.
        self.run("COMMIT")

    def abandon(self) -> None:
        """End the transaction with nothing done."""
        self._queue.clear()
        self._reads.clear()
        self._updates.clear()
        if self.connection.pgconn.transaction_status in (TransactionStatus.INTRANS, TransactionStatus.INERROR):
            self.run("ROLLBACK")

    def _flush(self) -> None:
        if self._loan != self._pipeline.loans:
            raise RuntimeError("This transaction has ended, and its connection may be somebody else's.")
        queue, reads, self._queue, self._reads = self._queue, self._reads, [], {}
        results = self._pipeline.exchange(queue)
        for place, rows in reads.items():
            rows += self._pipeline.rows(queue[place][0], results[place])

    def _queue_updates(self) -> None:
        for table, row, values in self._updates.values():
            statement, json, keys = _update(table, tuple(values))
            self._queue.append((statement, _wrapped(values, json) | {key: getattr(row, key) for key in keys}))
        self._updates.clear()


@contextmanager
def database() -> Iterator[Sql]:
    """For single statements outside any workspace. Each commits by itself, so write with `run`, not `defer`."""
    with borrowed() as pipeline:
        yield Sql(pipeline)


@contextmanager
def transaction() -> Iterator[Sql]:
    """For writes outside any workspace, such as people and devices. A workspace's go through `change`."""
    with database() as sql:
        sql.defer(BEGIN)
        try:
            yield sql
            sql.commit()
        except BaseException:
            sql.abandon()
            raise


def _wrapped(values: dict[str, Any], json: list[str]) -> dict[str, Any]:
    return {**values, **{name: Jsonb(values[name]) for name in json if values[name] is not None}}


def _json_columns(table: type[Base], names: tuple[str, ...]) -> list[str]:
    """Looking each name up also keeps anything but a column's name out of the statement."""
    return [name for name in names if isinstance(table.__table__.c[name].type, JSONB)]


@lru_cache(maxsize=1024)
def _insert(table: type[Base], names: tuple[str, ...]) -> tuple[str, list[str]]:
    columns = ", ".join(f'"{name}"' for name in names)
    values = ", ".join(f"%({name})s" for name in names)
    return f"INSERT INTO {table.__tablename__} ({columns}) VALUES ({values})", _json_columns(table, names)


@lru_cache(maxsize=1024)
def _update(table: type[Base], names: tuple[str, ...]) -> tuple[str, list[str], list[str]]:
    keys = [column.name for column in table.__table__.primary_key]
    changes = ", ".join(f'"{name}" = %({name})s' for name in names)
    where = " AND ".join(f"{key} = %({key})s" for key in keys)
    return f"UPDATE {table.__tablename__} SET {changes} WHERE {where}", _json_columns(table, names), keys
