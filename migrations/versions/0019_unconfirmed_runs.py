"""Runs that were won after a wait, and whose holders have not yet used the lease."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("runs", sa.Column("unconfirmed", sa.Boolean(), server_default="false", nullable=False))
