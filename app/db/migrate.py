"""Bringing the database to this release's schema."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import NullPool, create_engine, text

from app.db.pool import connect

_MIGRATIONS = Path(__file__).parents[2] / "migrations"
_ONE_AT_A_TIME = -1  # An advisory lock; workspaces take the positive ones.


class NewerData(Exception):
    def __init__(self) -> None:
        super().__init__("This data was written by a newer release of Dibs. Upgrade Dibs to open it.")


@contextmanager
def alembic_config() -> Iterator[Config]:
    """Alembic, connected and in a transaction that no other migration shares."""
    engine = create_engine("postgresql+psycopg://", creator=lambda: connect(autocommit=False), poolclass=NullPool)
    with engine.begin() as connection:
        connection.execute(text(f"SELECT pg_advisory_xact_lock({_ONE_AT_A_TIME})"))
        connection.execute(text("SET LOCAL lock_timeout = '30s'"))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        yield config


def current_revision() -> str | None:
    """None for an empty database."""
    with alembic_config() as config:
        return MigrationContext.configure(config.attributes["connection"]).get_current_revision()


def pending() -> bool:
    known = [script.revision for script in ScriptDirectory(str(_MIGRATIONS)).walk_revisions()]
    current = current_revision()
    if current is not None and current not in known:
        raise NewerData
    return current != known[0]


def migrate() -> None:
    if pending():
        with alembic_config() as config:
            command.upgrade(config, "head")
