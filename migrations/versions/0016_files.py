"""Files on tasks, comments and receipts."""

from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.execute(
        """CREATE TABLE files (
            id text COLLATE "C" PRIMARY KEY,
            workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
            task integer,
            attached_to text NOT NULL,
            comment_id text COLLATE "C",
            run_id text COLLATE "C",
            name text NOT NULL,
            size integer NOT NULL,
            sha256 text NOT NULL,
            media_type text NOT NULL,
            encoding text,
            width integer,
            height integer,
            secrets_removed integer NOT NULL,
            author_id text COLLATE "C",
            author text NOT NULL,
            created_at timestamptz NOT NULL,
            FOREIGN KEY (workspace_id, task) REFERENCES tasks (workspace_id, number) ON DELETE CASCADE)"""
    )
    op.execute("CREATE INDEX files_of_task ON files (task, workspace_id, created_at)")
    op.execute("CREATE INDEX files_sizes ON files (workspace_id) INCLUDE (size)")
    op.execute("CREATE INDEX files_of_comment ON files (comment_id) WHERE comment_id IS NOT NULL")
    op.execute(
        """CREATE TABLE file_chunks (
            file_id text COLLATE "C" NOT NULL REFERENCES files ON DELETE CASCADE,
            variant text NOT NULL,
            position integer NOT NULL,
            workspace_id bigint NOT NULL REFERENCES workspaces ON DELETE CASCADE,
            data bytea NOT NULL,
            PRIMARY KEY (file_id, variant, position))"""
    )
    op.execute("CREATE INDEX file_chunks_workspace_id_idx ON file_chunks (workspace_id)")
    # Most large files are compressed already, and trying again would double the time of an upload.
    op.execute("ALTER TABLE file_chunks ALTER COLUMN data SET STORAGE EXTERNAL")
