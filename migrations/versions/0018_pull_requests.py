"""Each patch's pull request."""

from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.execute(
        """ALTER TABLE patches
            ADD pull_request integer,
            ADD pull_request_url text,
            ADD pull_request_open boolean NOT NULL DEFAULT false,
            ADD published_at timestamptz,
            ADD waits_for_github boolean NOT NULL DEFAULT false,
            ADD relayed_feedback text[],
            ADD merged_head text"""
    )
