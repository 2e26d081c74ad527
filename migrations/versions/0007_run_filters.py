"""The filters that a run was started with, by which its agent's next task is chosen."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("runs", sa.Column("filters", postgresql.JSONB(none_as_null=True), nullable=True))
