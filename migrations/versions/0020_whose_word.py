"""Whether a person wrote a memory, and whether a patch's diff was replaced after its acceptance."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    for table, column in (("memories", "by_person"), ("patches", "diff_replaced")):
        op.add_column(table, sa.Column(column, sa.Boolean(), nullable=False, server_default=sa.text("false")))
    op.execute(
        """UPDATE memories m SET by_person = true FROM events e JOIN actors a ON a.id = e.actor_id AND a.kind = 'member'
           WHERE e.type = 'decided' AND e.workspace_id = m.workspace_id AND e.data ->> 'memoryId' = m.id"""
    )
