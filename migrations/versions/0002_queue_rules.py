"""Subtasks wait for their ancestors, labels match in any case, and projects record who set their repository."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_ORDER = "coalesce(assignee_id, ''), (follow_up IS NULL), coalesce(priority, 'medium'::priority), due_at, \"position\""


def upgrade() -> None:
    op.add_column("projects", sa.Column("repo_set_by", sa.Text(collation="C")))
    op.add_column("projects", sa.Column("repo_set_at", sa.DateTime(timezone=True)))

    op.execute(
        """CREATE FUNCTION dibs_lower(text[]) RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
           AS 'SELECT lower($1::text)::text[]'"""
    )
    op.execute("DROP INDEX tasks_labelled")
    # Dropping `queued` drops the indexes that name it.
    op.execute(
        """ALTER TABLE tasks DROP COLUMN queued,
           ADD COLUMN blocked_by_ancestor boolean NOT NULL DEFAULT false"""
    )
    op.execute(
        """ALTER TABLE tasks
           ADD COLUMN label_keys text[] NOT NULL GENERATED ALWAYS AS (
               CASE WHEN labels = '{}' THEN labels ELSE dibs_lower(labels) END) STORED,
           ADD COLUMN queued boolean NOT NULL GENERATED ALWAYS AS (
               state = 'todo' AND blockers = 0 AND open_subtasks = 0 AND NOT blocked_by_ancestor
               AND trashed_at IS NULL AND archived_at IS NULL) STORED"""
    )
    op.execute(f"CREATE INDEX tasks_queue ON tasks (workspace_id, {_ORDER}) WHERE queued")
    op.execute(
        f"CREATE INDEX tasks_project_queue ON tasks (project_id, {_ORDER}) WHERE queued AND project_id IS NOT NULL"
    )
    op.execute(
        f"CREATE INDEX tasks_no_project_queue ON tasks (workspace_id, {_ORDER}) WHERE queued AND project_id IS NULL"
    )
    op.execute("CREATE INDEX tasks_held_back ON tasks (project_id) WHERE state = 'todo' AND NOT queued")
    op.execute("CREATE INDEX tasks_labelled ON tasks USING gin (label_keys) WHERE labels <> '{}'")
    op.execute(
        """CREATE INDEX tasks_queued_labelled ON tasks USING gin (label_keys) WITH (fastupdate = off)
           WHERE queued AND labels <> '{}'"""
    )
    op.execute(
        """WITH RECURSIVE blocked(workspace_id, number) AS (
               SELECT s.workspace_id, s.number FROM tasks s
               JOIN tasks a ON (a.workspace_id, a.number) = (s.workspace_id, s.parent)
               WHERE a.trashed_at IS NOT NULL OR a.state = 'dropped'
                   OR a.blockers > 0 AND a.finished_at IS NULL AND EXISTS (
                       SELECT FROM dependencies d
                       JOIN tasks b ON (b.workspace_id, b.number) = (d.workspace_id, d.depends_on)
                       WHERE (d.workspace_id, d.task) = (a.workspace_id, a.number) AND b.state <> 'done'
                           AND NOT EXISTS (
                               WITH RECURSIVE up(number) AS (
                                   SELECT d.depends_on UNION SELECT t.parent FROM up
                                   JOIN tasks t ON (t.workspace_id, t.number) = (d.workspace_id, up.number))
                               SELECT FROM up WHERE number = d.task))
               UNION SELECT s.workspace_id, s.number FROM blocked
               JOIN tasks s ON (s.workspace_id, s.parent) = (blocked.workspace_id, blocked.number))
           UPDATE tasks t SET blocked_by_ancestor = true FROM blocked
           WHERE (t.workspace_id, t.number) = (blocked.workspace_id, blocked.number)"""
    )
    op.execute("SET CONSTRAINTS ALL IMMEDIATE")  # A later migration cannot alter a table with checks pending.
    op.execute("ANALYZE tasks")
