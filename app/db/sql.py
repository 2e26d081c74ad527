"""Running SQL in few round trips. A transaction's writes wait in a queue, and leave together with its next read."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TypeVar

from psycopg.pq import TransactionStatus
from psycopg.types.json import Jsonb
from sqlalchemy.dialects.postgresql import JSONB

from app.db import rows
from app.db.pipeline import Pipeline, Result, Statement
from app.db.pool import borrowed
from app.db.tables.base import Base, Json

T = TypeVar("T")
Row = TypeVar("Row", bound=Base)
BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"


class Sql:
    """Reading. Statements take `%(name)s` parameters as keywords.

    A row type is a table's class, which needs all of its columns, or a dataclass whose fields are named as columns.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self._loan = pipeline.loans
        self.connection = pipeline.connection
        self.known: dict[str, object] = {}
        """Parameters that every statement may use without passing them."""
        self._queue: list[Statement] = []
        self._reads: dict[int, list[Result]] = {}  # By place in the queue: where each read's result will go.

    def all(self, row_type: type[T], statement: str, /, **params: object) -> list[T]:
        return self.ahead(row_type, statement, **params)()

    def one(self, row_type: type[T], statement: str, /, **params: object) -> T | None:
        """The first row, or None."""
        return next(iter(self.all(row_type, statement, **params)), None)

    def only(self, row_type: type[T], statement: str, /, **params: object) -> T:
        """For a statement that always gives exactly one row."""
        (row,) = self.all(row_type, statement, **params)
        return row

    def values(self, value_type: type[T], statement: str, /, **params: object) -> list[T]:
        """The first column of every row, without nulls."""
        return rows.first_column(value_type, self._read(statement, params)().rows)

    def value(self, value_type: type[T], statement: str, /, **params: object) -> T | None:
        """The first column of the first row, or None."""
        return next(iter(rows.first_column(value_type, self._read(statement, params)().rows[:1])), None)

    def count(self, statement: str, /, **params: object) -> int:
        """The number that the statement gives, or 0 for none."""
        return self.value(int, statement, **params) or 0

    def exists(self, statement: str, /, **params: object) -> bool:
        """Whether the statement gives any row."""
        return bool(self._read(statement, params)().rows)

    def records(self, statement: str, /, **params: object) -> list[Json]:
        """Rows as dictionaries, for those that go straight into a reply or a file."""
        columns, found = self._read(statement, params)()
        return [dict(zip(columns, row, strict=True)) for row in found]

    def ahead(self, row_type: type[T], statement: str, /, **params: object) -> Callable[[], list[T]]:
        """Queue a read, so that it shares the next one's round trip. Call what comes back for its rows."""
        read = self._read(statement, params)
        loaded: list[T] = []

        def load() -> list[T]:
            columns, found = read()
            if found and not loaded:
                loaded.extend(rows.load(row_type, columns, found))
            return loaded

        return load

    def _enqueue(self, statement: str, params: Mapping[str, object]) -> None:
        self._require_open()
        self._queue.append((statement, {**self.known, **params}))

    def _read(self, statement: str, params: Mapping[str, object]) -> Callable[[], Result]:
        self._enqueue(statement, params)
        result = self._reads[len(self._queue) - 1] = []

        def read() -> Result:
            if not result:
                self._flush()
            return result[0]

        return read

    def _flush(self) -> None:
        self._require_open()
        queue, reads, self._queue, self._reads = self._queue, self._reads, [], {}
        results = self._pipeline.exchange(queue)
        for place, result in reads.items():
            result.append(self._pipeline.load(results[place]))

    def _require_open(self) -> None:
        if self._loan != self._pipeline.loans:
            raise RuntimeError("This transaction has ended, and its connection may be somebody else's.")


class Database(Sql):
    """Reading and writing. Outside a transaction, each statement commits by itself."""

    def run(self, statement: str, /, **params: object) -> None:
        """Write now."""
        self._read(statement, params)()


class Transaction(Database):
    """Only a transaction has a queue of writes, since only it has a commit that is sure to send them."""

    def __init__(self, pipeline: Pipeline) -> None:
        super().__init__(pipeline)
        self._updates: dict[int, tuple[type[Base], Base, dict[str, object]]] = {}
        self.defer(BEGIN)

    def defer(self, statement: str, /, **params: object) -> None:
        """Queue a write. Every later read sees it."""
        self._enqueue(statement, params)

    def insert(self, table: type[Row], /, **values: object) -> Row:
        """Queue a new row. A column that Postgres computes, such as a default time, is not in what comes back."""
        statement, json = _insert(table, tuple(values))
        self._enqueue(statement, _wrapped(values, json))
        return rows.new_row(table, values)

    def update(self, table: type[Row], row: Row, /, **values: object) -> None:
        """Change a row that was read, in the database and in memory. Successive updates become one statement.

        mypy checks the keywords, here and in `insert`, against the table's columns (tests/mypy_plugin.py).
        """
        self._require_open()
        rows.assign(row, values)
        if values:
            self._updates.setdefault(id(row), (table, row, {}))[2].update(values)

    def copy(self, table: type[Base], new_rows: Sequence[Mapping[str, object]], /, **shared: object) -> None:
        """Insert many rows at once. Each has the first one's columns, and the `shared` values."""
        if not new_rows:
            return
        names = tuple(new_rows[0])
        json = _json_columns(table, names)
        columns = ", ".join(f'"{name}"' for name in (*names, *shared))
        self.flush()  # These rows may refer to what is queued.
        with self.connection.cursor().copy(f"COPY {table.__tablename__} ({columns}) FROM STDIN") as copy:
            for row in new_rows:
                values = _wrapped(row, json) if json else row
                copy.write_row([*(values[name] for name in names), *shared.values()])

    def flush(self) -> None:
        """Send what is queued, so that a write that fails does so here."""
        self._queue_updates()
        if self._queue:
            self._flush()

    def savepoint(self) -> Callable[[], None]:
        """Call what comes back to undo all that follows, whether it is still queued or was sent."""
        self.defer("SAVEPOINT part")
        batch, place = self._queue, len(self._queue)

        def undo() -> None:
            kept = place if batch is self._queue else 0
            del self._queue[kept:]
            self._reads = {at: result for at, result in self._reads.items() if at < kept}
            self._updates.clear()
            self.defer("ROLLBACK TO part")

        return undo

    def commit(self) -> None:
        if self.connection.pgconn.transaction_status == TransactionStatus.INERROR:
            raise RuntimeError("A failed statement was ignored.")  # Postgres would take COMMIT for ROLLBACK.
        self.defer("COMMIT")
        self._flush()
        self._loan = -1  # Nothing would ever send a later write, so it is refused.

    def _enqueue(self, statement: str, params: Mapping[str, object]) -> None:
        self._queue_updates()
        super()._enqueue(statement, params)

    def _queue_updates(self) -> None:
        if not self._updates:
            return
        for table, row, values in self._updates.values():
            statement, json, keys = _update(table, tuple(values))
            self._queue.append((statement, _wrapped(values, json) | {key: getattr(row, key) for key in keys}))
        self._updates.clear()


@contextmanager
def database() -> Iterator[Database]:
    """For single statements outside any workspace."""
    with borrowed() as pipeline:
        yield Database(pipeline)


@contextmanager
def transaction() -> Iterator[Transaction]:
    """For writes outside any workspace that must commit together. A workspace's go through `change`."""
    with borrowed() as pipeline:
        tx = Transaction(pipeline)
        try:
            yield tx
            tx.commit()
        except BaseException:
            pipeline.roll_back()
            raise


def _wrapped(values: Mapping[str, object], json: list[str]) -> dict[str, object]:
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
