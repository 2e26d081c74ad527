"""Projects can name a reviewer, and people are told of mentions, assignments and comments."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("projects", sa.Column("reviewer_id", sa.Text(collation="C"), sa.ForeignKey("actors.id")))
    op.create_table(
        "personal_notices",
        sa.Column("id", sa.Text(collation="C"), primary_key=True),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("member_id", sa.Text(collation="C"), sa.ForeignKey("actors.id", ondelete="CASCADE"), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("raised_by", sa.Text(), nullable=False),
        sa.Column("by_agent", sa.Boolean(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["workspace_id", "task"], ["tasks.workspace_id", "tasks.number"], ondelete="CASCADE"),
    )
    op.create_index("personal_notices_of_member", "personal_notices", ["member_id", "created_at"])
    op.create_index("personal_notices_of_task", "personal_notices", ["task", "workspace_id"])
