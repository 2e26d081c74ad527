"""Runs' logs."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.create_table(
        "run_logs",
        sa.Column("run_id", sa.Text(collation="C"), sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("last_part", sa.Integer(), nullable=False),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("last_line", sa.Text()),
        sa.Column("updated_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("finished", sa.Boolean(), server_default=sa.text("false"), nullable=False),
    )
    op.create_index("run_logs_workspace_id_idx", "run_logs", ["workspace_id"])
    of_log = sa.ForeignKey("run_logs.run_id", ondelete="CASCADE")
    op.create_table(
        "log_parts",
        sa.Column("run_id", sa.Text(collation="C"), of_log, primary_key=True),
        sa.Column("ends_at", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("starts_at", sa.BigInteger(), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("entries", JSONB(), nullable=False),
    )
    op.create_index("log_parts_workspace_id_idx", "log_parts", ["workspace_id"])
