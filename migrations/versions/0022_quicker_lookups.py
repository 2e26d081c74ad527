"""Keep the index of changed tasks for the lists that ask what changed, and shorten the word index's unsorted part."""

from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.execute("DROP INDEX tasks_by_update")
    op.execute("CREATE INDEX tasks_by_update ON tasks (workspace_id, updated_at) WHERE updated_at > '-infinity'")
    op.execute("ALTER INDEX search_texts_words SET (gin_pending_list_limit = 64)")
