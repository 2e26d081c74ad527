"""The reply to each recent form, kept encrypted so that a resend can be given it."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_table(
        "form_replies",
        sa.Column("hash", sa.LargeBinary(), primary_key=True),
        sa.Column("encrypted", sa.LargeBinary()),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
    )
