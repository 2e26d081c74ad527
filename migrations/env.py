"""Alembic's entry point. `app.db.migrate.with_alembic` supplies the connection."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=context.config.attributes.get("tables"),  # Only to compare them with the database.
    compare_server_default=True,
)
with context.begin_transaction():
    context.run_migrations()
