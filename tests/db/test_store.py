"""What the store makes impossible."""

from dataclasses import dataclass

import psycopg
import pytest

from app.change import change, reading
from app.db.enums import State
from app.db.pipeline import Pipeline
from app.db.sql import database, transaction
from app.db.tables.tasks import Task
from app.tasks.rules.loading import load_task
from tests.team import Team


def test_a_reading_sees_one_moment(owner):
    owner.create_task(title="Before")
    with reading(owner.caller) as r:
        owner.create_column(name="Later", kind="todo")
        owner.update_task(id="T-1", title="After", columnId="Later")
        task = load_task(r, 1)
        assert task.title == "Before"
        assert task.column_id in [column["id"] for column in r.workspace.columns]
    assert owner.fetch(id="T-1")["title"] == "After"


def test_a_reading_cannot_write(owner):
    owner.create_task(title="Kept")
    with pytest.raises(psycopg.errors.ReadOnlySqlTransaction), reading(owner.caller) as r:
        r.exists("UPDATE tasks SET title = 'Lost' WHERE workspace_id = %(ws)s RETURNING 1")
    assert owner.fetch(id="T-1")["title"] == "Kept"


def test_a_snapshot_costs_no_round_trip_and_keeps_its_connection(owner, monkeypatch):
    owner.create_task(title="One")
    exchange, used = Pipeline.exchange, []

    def counted(pipeline, statements):
        if any(params.get("ws") == owner.caller.workspace_id for _, params in statements):
            used.append(pipeline)
        return exchange(pipeline, statements)

    monkeypatch.setattr(Pipeline, "exchange", counted)
    with reading(owner.caller) as r:
        load_task(r, 1)
    assert len(used) == 2
    assert not used[0].connection.closed


def test_a_write_after_the_commit_is_refused_instead_of_lost(owner):
    with transaction() as tx:
        pass
    with pytest.raises(RuntimeError, match="has ended"):
        tx.defer("DELETE FROM workers")
    owner.create_task(title="One")
    with change(owner.caller) as c:
        task = load_task(c, 1)
    with pytest.raises(RuntimeError, match="has ended"):
        c.event("updated", task.number)


def test_rows_are_real_instances_with_enums(owner):
    @dataclass
    class Titled:
        task: Task
        shouted: str

    owner.create_task(title="One")
    with reading(owner.caller) as r:
        row = r.only(Titled, "SELECT *, upper(title) AS shouted FROM tasks WHERE workspace_id = %(ws)s")
    assert isinstance(row.task, Task) and row.shouted == "ONE"
    assert row.task.state is State.BACKLOG


def test_a_statement_must_give_what_its_row_type_promises(services):
    with database() as sql:
        with pytest.raises(TypeError, match="lacks workspace_id"):
            sql.one(Task, "SELECT 1 AS number")
        with pytest.raises(TypeError, match="gives int, not str"):
            sql.value(str, "SELECT 1")


def test_changes_keep_to_one_connection_unless_another_workspace_has_it(team):
    def backend(workspace):
        with change(workspace.dibs) as c:
            return c.count("SELECT pg_backend_pid()")

    other, first = Team(), backend(team)
    with database() as sql:
        assert sql.count("SELECT pg_backend_pid()") != first == backend(other)
    with change(team.dibs):
        assert backend(other) != first


def test_no_index_rivals_the_primary_key_for_finding_a_task():
    """In a workspace that Postgres has not counted yet, it might choose that index and read every task."""
    whole = [index for index in Task.__table__.indexes if index.dialect_options["postgresql"]["where"] is None]
    assert [index.name for index in whole if index.expressions[0] is Task.__table__.c.workspace_id] == []
