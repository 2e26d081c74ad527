"""Tasks can wait for a time, or repeat. The queue leaves out both kinds."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_QUEUE_INDEXES = """SELECT indexdef FROM pg_indexes
    WHERE schemaname = current_schema() AND tablename = 'tasks' AND indexdef ~ '\\mqueued\\M'"""


def upgrade() -> None:
    indexes = op.get_bind().scalars(sa.text(_QUEUE_INDEXES)).all()  # They are dropped with the column.
    op.execute(
        """ALTER TABLE tasks DROP COLUMN queued,
           ADD COLUMN not_before timestamptz,
           ADD COLUMN not_before_by_person timestamptz,
           ADD COLUMN is_postponed boolean NOT NULL DEFAULT false,
           ADD COLUMN repeat text,
           ADD COLUMN next_copy_at timestamptz,
           ADD COLUMN copy_of integer"""
    )
    op.execute(
        """ALTER TABLE tasks ADD COLUMN queued boolean NOT NULL GENERATED ALWAYS AS (
               state = 'todo' AND blockers = 0 AND open_subtasks = 0 AND NOT blocked_by_ancestor
               AND NOT is_postponed AND repeat IS NULL AND trashed_at IS NULL AND archived_at IS NULL) STORED"""
    )
    for index in indexes:
        op.execute(index)
    op.execute("CREATE INDEX tasks_postponed ON tasks (workspace_id, not_before) WHERE is_postponed")
    op.execute("CREATE INDEX tasks_repeating ON tasks (workspace_id, next_copy_at) WHERE next_copy_at IS NOT NULL")
    op.execute("CREATE INDEX tasks_copies ON tasks (copy_of, workspace_id, number) WHERE copy_of IS NOT NULL")
    op.execute("ANALYZE tasks")
