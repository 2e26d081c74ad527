"""Pauses, budgets, what was spent each day, runners' own faults, and Inbox items that have no task."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    for name in ("pauses", "budgets"):
        op.add_column("workspaces", sa.Column(name, JSONB(), server_default="[]", nullable=False))
    op.add_column("runs", sa.Column("tokens", sa.BigInteger()))
    op.add_column("runs", sa.Column("cost_usd", sa.Float()))
    op.add_column("runs", sa.Column("excused", sa.Boolean(), server_default="false", nullable=False))
    _add_to_runners()
    _allow_alerts()
    _add_daily_spending()


def _add_to_runners() -> None:
    op.add_column("runners", sa.Column("instance", sa.Text()))
    op.add_column("runners", sa.Column("remotes", ARRAY(sa.Text())))
    op.add_column("runners", sa.Column("retry_at", sa.DateTime(timezone=True)))
    op.add_column("runners", sa.Column("interrupted", sa.Boolean(), server_default="false", nullable=False))
    op.execute("UPDATE runners SET instance = id")
    op.alter_column("runners", "instance", nullable=False)


def _allow_alerts() -> None:
    op.alter_column("items", "task", nullable=True)
    op.add_column("items", sa.Column("alert_key", sa.Text()))
    op.execute("""ALTER TABLE items DROP CONSTRAINT items_kind_known,
        ADD CONSTRAINT items_kind_known CHECK (kind IN ('question', 'review', 'stuck', 'alert')),
        ADD CONSTRAINT items_alerts_have_no_task
            CHECK ((kind = 'alert') = (task IS NULL) AND (kind = 'alert') = (alert_key IS NOT NULL))""")
    standing = sa.text("alert_key IS NOT NULL AND retired_at IS NULL")
    op.create_index("items_one_alert", "items", ["workspace_id", "alert_key"], unique=True, postgresql_where=standing)
    # People read Slack and ntfy. A program is sent only the events that it asked for.
    op.execute("""UPDATE webhooks SET events = array_append(events, 'inbox.alert')
        WHERE format <> 'standard' AND 'inbox.stuck' = ANY(events)""")


def _add_daily_spending() -> None:
    op.create_table(
        "daily_spending",
        sa.Column("workspace_id", sa.BigInteger(), sa.ForeignKey("workspaces.id", ondelete="CASCADE"), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("project_id", sa.Text(collation="C"), nullable=False),
        sa.Column("spender", sa.Text(), nullable=False),
        sa.Column("instance", sa.Text(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.Column("cost_usd", sa.Float(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "day", "project_id", "spender", "instance"),
    )
    op.execute("""
        INSERT INTO daily_spending
        SELECT r.workspace_id, (r.ended_at AT TIME ZONE w.time_zone)::date, coalesce(t.project_id, ''), r.holder, '',
            coalesce(sum((r.receipt #>> '{usage,tokens}')::numeric), 0),
            coalesce(sum((r.receipt #>> '{usage,costUsd}')::float), 0)
        FROM runs r JOIN workspaces w ON w.id = r.workspace_id
        JOIN tasks t ON (t.workspace_id, t.number) = (r.workspace_id, r.task)
        WHERE r.receipt ? 'usage' AND r.ended_at IS NOT NULL GROUP BY 1, 2, 3, 4""")
