"""Todo in the order in which it is handed out, for one project or one assignee."""

from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    for name, column in (("project", "project_id"), ("assignee", "assignee_id")):
        op.execute(
            f"""CREATE INDEX tasks_of_{name}_in_todo ON tasks ({column}, column_id,
                    (follow_up IS NULL), coalesce(priority, 'medium'::priority),
                    coalesce(due_at, 'infinity'::timestamptz), position, number)
                WHERE {column} IS NOT NULL AND state = 'todo' AND trashed_at IS NULL AND archived_at IS NULL"""
        )
