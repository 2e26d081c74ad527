"""What `dibs admin` did in a person's name, and how much of it each device has dismissed."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "account_alerts",
        sa.Column("id", sa.BigInteger(), sa.Identity(), primary_key=True),
        sa.Column("person_id", sa.Text(collation="C"), sa.ForeignKey("people.id", ondelete="CASCADE"), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
    )
    op.create_index("account_alerts_person_id_idx", "account_alerts", ["person_id"])
    op.add_column("devices", sa.Column("last_dismissed_alert", sa.BigInteger(), server_default="0", nullable=False))
