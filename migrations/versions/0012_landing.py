"""The state `landing`, each patch's place in line, and each trunk's lease."""

from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.execute(
        """ALTER TABLE tasks DROP CONSTRAINT tasks_state_known, ADD CONSTRAINT tasks_state_known CHECK (
            state IN ('backlog', 'todo', 'doing', 'waiting', 'verifying', 'review', 'landing', 'done', 'dropped'))"""
    )
    op.execute(
        """ALTER TABLE patches
            ADD built_on text[],
            ADD trunk_failed boolean NOT NULL DEFAULT false,
            ADD accepted_at timestamptz,
            ADD accepted_by_person boolean NOT NULL DEFAULT false,
            ADD approved_step jsonb,
            ADD stalls_at timestamptz,
            ADD waits_for text,
            ADD landing_commit text,
            ADD landing_failure jsonb"""
    )
    op.execute(
        """CREATE INDEX patches_may_have_landed ON patches (workspace_id, task)
           WHERE merged_at IS NULL AND landing_commit IS NOT NULL"""
    )
    op.execute(
        """CREATE TABLE trunks (
            workspace_id bigint REFERENCES workspaces ON DELETE CASCADE,
            key text COLLATE "C",
            fencing integer NOT NULL DEFAULT 0,
            landing_id text COLLATE "C",
            runner_id text COLLATE "C",
            holder text,
            expires_at timestamptz,
            run_ids text[] NOT NULL DEFAULT '{}',
            failing_commit text,
            checked_again boolean NOT NULL DEFAULT false,
            PRIMARY KEY (workspace_id, key))"""
    )
