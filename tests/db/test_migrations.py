import pytest
from alembic import command
from alembic.script import ScriptDirectory

from app.db import migrate
from app.db.migrate.with_alembic import alembic_config
from app.db.orm import db
from app.db.sql import database


def test_the_migrations_make_exactly_the_declared_tables(services):
    assert not migrate.pending()
    with alembic_config() as config:
        config.attributes["tables"] = db.metadata
        command.check(config)


def test_the_file_names_give_the_revisions_in_their_order():
    newest_first = [script.revision for script in ScriptDirectory(str(migrate.MIGRATIONS)).walk_revisions()]
    assert migrate.revisions() == newest_first[::-1]


def test_data_from_a_newer_release_is_refused(services):
    current = migrate.current_revision()
    mark = "UPDATE alembic_version SET version_num = %(revision)s"
    with database() as sql:
        sql.run(mark, revision="9999")
        try:
            with pytest.raises(migrate.UnusableDatabase, match="newer release"):
                migrate.migrate()
        finally:
            sql.run(mark, revision=current)
