"""Keep a subscription that its push service ended, so that its browser can renew it."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("push_subscriptions", sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True))
