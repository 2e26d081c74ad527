"""When each person last looked at their digest, whether they get it each morning, and what it reads by time."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.create_table(
        "digest_looks",
        sa.Column(
            "member_id", sa.Text(collation="C"), sa.ForeignKey("actors.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("looked_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.add_column("notification_preferences", sa.Column("morning", sa.Text(), server_default="off", nullable=False))
    op.add_column("notification_preferences", sa.Column("morning_at", sa.Time()))
    op.add_column("notification_preferences", sa.Column("morning_sent_on", sa.Date()))
    op.execute("CREATE INDEX tasks_by_update ON tasks (workspace_id, updated_at)")
    op.execute("CREATE INDEX patches_merged ON patches (workspace_id, merged_at) WHERE merged_at IS NOT NULL")
