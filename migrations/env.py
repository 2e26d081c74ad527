"""Alembic's entry point. `app.db.migrate` supplies the connection."""

from alembic import context

from app.db.orm import db

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=db.metadata,
    compare_server_default=True,
)
with context.begin_transaction():
    context.run_migrations()
