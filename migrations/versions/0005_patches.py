"""Runners, and the patches that runs leave."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("runs", sa.Column("runner_id", sa.Text(collation="C")))
    op.add_column("runs", sa.Column("awaits_patch", sa.Boolean(), server_default=sa.text("false"), nullable=False))
    op.execute(
        """CREATE TABLE runners (
            id text COLLATE "C" PRIMARY KEY,
            workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
            actor_id text COLLATE "C" NOT NULL,
            name text NOT NULL,
            machine text NOT NULL,
            command text NOT NULL,
            slots integer NOT NULL,
            project text,
            labels text[] NOT NULL DEFAULT '{}',
            clone_id text,
            repository text,
            repo_key text,
            trunk text,
            land text NOT NULL,
            started_at timestamptz NOT NULL,
            seen_at timestamptz NOT NULL,
            stopped_at timestamptz)"""
    )
    op.execute("CREATE INDEX runners_of_workspace ON runners (workspace_id)")
    op.execute(
        """CREATE TABLE patches (
            run_id text COLLATE "C" PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
            workspace_id bigint NOT NULL,
            task integer NOT NULL,
            fencing integer NOT NULL,
            superseded boolean NOT NULL DEFAULT false,
            created_at timestamptz NOT NULL,
            runner text,
            clone_id text,
            repository text,
            repo_key text,
            trunk text,
            land text NOT NULL,
            branch text NOT NULL,
            base text NOT NULL,
            head text NOT NULL,
            file_count integer NOT NULL,
            added integer NOT NULL,
            removed integer NOT NULL,
            reviewed_head text,
            checks jsonb,
            uncommitted text[] NOT NULL DEFAULT '{}',
            review_paths text[] NOT NULL DEFAULT '{}',
            secret_commits text[] NOT NULL DEFAULT '{}',
            sent_back boolean NOT NULL DEFAULT false,
            merged_at timestamptz,
            merged_in text,
            FOREIGN KEY (workspace_id, task) REFERENCES tasks (workspace_id, number) ON DELETE CASCADE)"""
    )
    op.execute("CREATE UNIQUE INDEX patches_of_task ON patches (task, workspace_id, fencing)")
    op.execute(
        """CREATE INDEX patches_unmerged ON patches (workspace_id, task)
           WHERE merged_at IS NULL AND NOT superseded AND file_count > 0"""
    )
    op.execute(
        """CREATE TABLE patch_files (
            run_id text COLLATE "C" NOT NULL REFERENCES runs ON DELETE CASCADE,
            view text NOT NULL,
            position integer NOT NULL,
            workspace_id bigint NOT NULL,
            task integer NOT NULL,
            path text NOT NULL,
            old_path text,
            status text NOT NULL,
            added integer NOT NULL,
            removed integer NOT NULL,
            is_binary boolean NOT NULL,
            cut boolean NOT NULL,
            diff text NOT NULL,
            PRIMARY KEY (run_id, view, position))"""
    )
    op.execute("CREATE INDEX patch_files_workspace_id_idx ON patch_files (workspace_id)")
