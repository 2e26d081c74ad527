"""List every label, and index the parts of words and what was said in history."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "task_labels",
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("label", sa.Text(collation="C"), nullable=False),
        sa.PrimaryKeyConstraint("task", "workspace_id", "label", name="task_labels_pkey"),
        sa.ForeignKeyConstraint(
            ["workspace_id", "task"],
            ["tasks.workspace_id", "tasks.number"],
            name="task_labels_workspace_id_task_fkey",
            ondelete="CASCADE",
        ),
    )
    op.execute("INSERT INTO task_labels SELECT DISTINCT number, workspace_id, unnest(labels) FROM tasks")
    op.create_index("task_labels_by_name", "task_labels", ["workspace_id", "label"])
    # A question's options are now in its event too, which is what search reads.
    op.execute(
        """UPDATE events e SET data = e.data || jsonb_build_object('options', i.body -> 'options') FROM items i
           WHERE i.kind = 'question' AND i.body ? 'options' AND (e.task, e.workspace_id) = (i.task, i.workspace_id)
           AND e.type = 'asked' AND e.data ->> 'itemId' = i.id"""
    )
    # The worker rebuilds the index in batches, so that a large board does not hold up the start.
    op.execute(
        """INSERT INTO outbox (id, workspace_id, kind, payload)
           SELECT 'job_reindex_' || id, id, 'reindex', '{}' FROM workspaces"""
    )
