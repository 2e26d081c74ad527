import pytest
from alembic import command

from app.db import migrate
from app.db.sql import database


def test_the_migrations_make_exactly_the_declared_tables(services):
    assert not migrate.pending()
    with migrate.alembic_config() as config:
        command.check(config)


def test_data_from_a_newer_release_is_refused(services):
    current = migrate.current_revision()
    mark = "UPDATE alembic_version SET version_num = %(revision)s"
    with database() as sql:
        sql.run(mark, revision="9999")
        try:
            with pytest.raises(migrate.NewerData):
                migrate.migrate()
        finally:
            sql.run(mark, revision=current)
