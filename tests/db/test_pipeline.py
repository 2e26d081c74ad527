"""Statements on one connection."""

import pytest

from app.db.pipeline import Pipeline
from app.db.pool import connect
from app.db.sql import Database


@pytest.mark.parametrize(
    ("change", "row"),
    [
        ("ADD c int DEFAULT 3", {"a": 1, "b": 2, "c": 3, "last": 9}),
        ("DROP a, ADD c int DEFAULT 3", {"b": 2, "c": 3, "last": 9}),
    ],
)
def test_rows_have_their_own_columns_after_a_migration(services, change, row):
    statement = "SELECT t.*, 9 AS last FROM t"
    with connect() as connection:
        sql = Database(Pipeline(connection, prepares=False))
        sql.run("CREATE TEMPORARY TABLE t AS SELECT 1 AS a, 2 AS b")
        assert sql.records(statement) == [{"a": 1, "b": 2, "last": 9}]
        sql.run(f"ALTER TABLE t {change}")
        assert sql.records(statement) == [row]
