import shutil

import pytest

from app.db import migrate as schema
from app.local.archive import check_archive
from app.local.failure import Failure
from app.local.upgrade import upgrade


@pytest.fixture
def installed_release(configure, empty_database, tmp_path):
    configure(database_url=empty_database)
    upgrade(tmp_path)
    return schema.current_revision()


@pytest.fixture
def next_release(installed_release, tmp_path, monkeypatch):
    migrations = shutil.copytree(schema.MIGRATIONS, tmp_path / "migrations")
    script = f"revision, down_revision = '9999', {installed_release!r}\ndef upgrade(): pass\n"
    (migrations / "versions" / "9999_next.py").write_text(script)
    monkeypatch.setattr(schema, "MIGRATIONS", migrations)
    return migrations / "versions" / "9999_next.py"


def test_no_backup_is_taken_when_there_is_nothing_to_lose(installed_release, tmp_path):
    upgrade(tmp_path)
    assert not (tmp_path / "backups").exists()


def test_a_backup_is_taken_before_migrating(next_release, tmp_path):
    upgrade(tmp_path)
    (taken,) = (tmp_path / "backups").iterdir()
    check_archive(taken)
    assert schema.current_revision() == "9999"


def test_nothing_is_migrated_when_the_backup_fails(installed_release, next_release, tmp_path):
    (tmp_path / "backups").touch()
    with pytest.raises(Failure, match="Cannot keep data"):
        upgrade(tmp_path)
    assert schema.current_revision() == installed_release


def test_a_migration_that_postgres_refuses_is_one_sentence_and_changes_nothing(installed_release, next_release):
    refused = "import alembic; alembic.op.execute('DROP TABLE no_such_table')"
    next_release.write_text(next_release.read_text().replace("pass", refused))
    with pytest.raises(schema.UnusableDatabase, match=r'^Postgres could not be used \(table "no_such_table"'):
        schema.migrate()
    assert schema.current_revision() == installed_release
