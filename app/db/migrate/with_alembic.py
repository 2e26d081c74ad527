"""Running the migrations in the folder that its argument names. It prints the reason if Postgres refuses one."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import NullPool, create_engine, text

from app.db.migrate import MIGRATIONS, ONE_AT_A_TIME, UnusableDatabase, explained_errors
from app.db.pool import connect


@contextmanager
def alembic_config(migrations: Path = MIGRATIONS) -> Iterator[Config]:
    """Alembic, connected and in a transaction that no other migration shares."""
    engine = create_engine("postgresql+psycopg://", creator=lambda: connect(autocommit=False), poolclass=NullPool)
    with engine.begin() as connection:
        connection.execute(text(ONE_AT_A_TIME))
        connection.execute(text("SET LOCAL lock_timeout = '30s'"))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations).replace("%", "%%"))
        yield config


if __name__ == "__main__":
    try:
        with explained_errors(), alembic_config(Path(sys.argv[1])) as config:
            command.upgrade(config, "head")
    except UnusableDatabase as error:
        print(error)
        sys.exit(1)
