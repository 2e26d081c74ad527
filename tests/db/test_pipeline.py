"""Statements on one connection."""

import pytest

from app.db.pipeline import Pipeline
from app.db.pool import connect
from app.db.sql import Sql


@pytest.mark.parametrize(
    ("change", "row"),
    [("ADD c int DEFAULT 3", {"a": 1, "b": 2, "c": 3}), ("DROP a, ADD c int DEFAULT 3", {"b": 2, "c": 3})],
)
def test_rows_have_their_own_columns_after_a_migration(services, change, row):
    with connect() as connection:
        sql = Sql(Pipeline(connection, prepares=False))
        sql.defer("CREATE TEMPORARY TABLE t AS SELECT 1 AS a, 2 AS b")
        assert vars(sql.one("TABLE t")) == {"a": 1, "b": 2}
        sql.defer(f"ALTER TABLE t {change}")
        assert vars(sql.one("TABLE t")) == row
