import stat
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest
from click.testing import CliRunner

from app.local.archive import load_archive
from app.local.backup import backup
from app.local.failure import Failure
from tests.local.install import Install


@pytest.fixture(scope="module")
def dibs(tmp_path_factory):
    with Install(tmp_path_factory.mktemp("backup")).up() as install:
        yield install.with_owner()


@pytest.fixture(scope="module")
def saved(dibs):
    """Taken while one run was live and one approval unspent."""
    agent = dibs.token("write")
    runs = {}
    for title in ("Approved", "Running"):
        task = dibs.call("POST /tasks", title=title, needsReview=title == "Approved")["task"]["id"]
        runs[title] = dibs.call("POST /runs", agent, id=task)
    report = dibs.call("POST /tasks/T-1/files", agent, name="report.md", text="All built.")["file"]["id"]
    receipt = {"leaseToken": runs["Approved"]["leaseToken"], "outcome": "Built.", "nextStep": "Deploy it."}
    assert dibs.call("POST /runs/complete", agent, **receipt)["ok"]
    (item,) = dibs.call("GET /inbox")["items"]
    assert dibs.call(f"POST /inbox/{item['id']}/resolve", verdict="accept")["ok"]
    return SimpleNamespace(
        file=dibs.folder / dibs.succeeds("backup", "saved.dump"),
        agent=agent,
        report=report,
        lease=runs["Running"]["leaseToken"],
        keys=dibs.sql("SELECT value FROM secrets WHERE name = 'signing'"),
    )


def test_only_its_owner_can_read_a_backup(saved):
    assert stat.S_IMODE(saved.file.stat().st_mode) == 0o600


def test_a_restore_under_a_running_server_ends_runs_returns_approvals_and_can_be_undone(dibs, saved):
    dibs.call("POST /tasks", title="Later")
    dibs.succeeds("restore", saved.file)
    assert dibs.titles() == ["Approved", "Running"]
    assert dibs.call("POST /runs/progress", saved.agent, leaseToken=saved.lease)["code"] == "lease_lost"
    assert [(item["kind"], item["taskId"]) for item in dibs.call("GET /inbox")["items"]] == [("stuck", "T-1")]

    (before,) = (dibs.data / "backups").glob("before-restore-*")
    dibs.succeeds("restore", before)
    assert dibs.titles() == ["Approved", "Later", "Running"]


def test_a_backup_moves_to_a_new_folder_with_its_keys_and_tokens(dibs, saved, tmp_path):
    with Install(tmp_path) as moved:
        moved.succeeds("restore", saved.file)
        moved.up().owner = dibs.owner
        assert moved.titles() == ["Approved", "Running"]
        assert moved.call(f"GET /tasks/{saved.report}")["text"] == "All built."
        assert moved.sql("SELECT value FROM secrets WHERE name = 'signing'") == saved.keys


def test_a_database_restored_by_other_means_can_be_settled(saved, tmp_path, services, empty_database):
    load_archive(saved.file, empty_database)
    own = Install(tmp_path, DATABASE_URL=empty_database, REDIS_URL=f"{services.redis_url}?db=9")
    own.succeeds("restore", "--already-loaded")
    with psycopg.connect(empty_database) as connection:
        assert connection.execute("SELECT count(*), count(ended_at) FROM runs").fetchone() == (2, 2)


def test_the_operators_own_database_is_filled_only_when_empty(saved, tmp_path, services, empty_database):
    own = Install(tmp_path, DATABASE_URL=empty_database, REDIS_URL=f"{services.redis_url}?db=9")
    own.succeeds("restore", saved.file)
    with psycopg.connect(empty_database) as connection:
        assert connection.execute("SELECT count(*), count(ended_at) FROM runs").fetchone() == (2, 2)
    assert "already holds" in own.fails("restore", saved.file)


def test_a_restore_sends_no_setting_that_postgres_15_lacks(saved, empty_database):
    with psycopg.connect(empty_database, autocommit=True) as connection:
        connection.execute(
            """CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
                   ASSERT (SELECT source FROM pg_settings WHERE name = 'transaction_timeout') <> 'session'; END $$;
               CREATE EVENT TRIGGER as_postgres_15 ON ddl_command_start EXECUTE FUNCTION refuse()"""
        )
        load_archive(saved.file, empty_database)
        assert connection.execute("SELECT count(*) FROM runs").fetchone() == (2,)


def test_a_restore_that_postgres_refuses_part_way_leaves_nothing_and_says_why(saved, empty_database):
    with psycopg.connect(empty_database, autocommit=True) as connection:
        connection.execute("CREATE TABLE workspaces ()")
        with pytest.raises(Failure, match='relation "workspaces" already exists'):
            load_archive(saved.file, empty_database)
        assert connection.execute("SELECT to_regclass('runs')").fetchone() == (None,)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [(lambda _: b'{"tasks": []}', "dibs import"), (lambda whole: whole[:-200], "nothing was changed")],
    ids=["an export", "cut short"],
)
def test_a_wrong_or_damaged_file_changes_nothing(dibs, saved, tmp_path, spoil, cause):
    before = dibs.titles()
    (tmp_path / "bad.dump").write_bytes(spoil(saved.file.read_bytes()))
    assert cause in dibs.fails("restore", tmp_path / "bad.dump")
    assert dibs.titles() == before


def test_a_backup_from_a_newer_release_changes_nothing(dibs, saved):
    ((ours,),) = dibs.sql("SELECT version_num FROM alembic_version")
    dibs.sql("UPDATE alembic_version SET version_num = 'from-the-future'")
    newer = dibs.succeeds("backup")
    dibs.sql(f"UPDATE alembic_version SET version_num = '{ours}'")
    assert "newer release" in dibs.fails("restore", newer)
    assert dibs.sql("SELECT version_num FROM alembic_version") == [(ours,)]


def test_a_backup_never_overwrites_a_file(services, tmp_path):
    (tmp_path / "only.dump").write_text("precious")
    result = CliRunner().invoke(backup, [str(tmp_path / "only.dump")])
    assert "already exists" in result.stderr
    assert (tmp_path / "only.dump").read_text() == "precious"


def test_keep_deletes_only_the_oldest_dated_backups(services, tmp_path):
    names = ["dibs-2020-01-01T000000Z.dump", "dibs-2020-01-02T000000Z.dump", "dibs-mine.dump"]
    for name in names:
        (tmp_path / name).touch()
    new = Path(CliRunner().invoke(backup, [str(tmp_path), "--keep", "2"]).stdout.strip())
    assert {path.name for path in tmp_path.iterdir()} == {new.name, *names[1:]}


def test_a_mistyped_data_folder_is_not_backed_up_as_an_empty_board(tmp_path, monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    assert "no Dibs data" in CliRunner().invoke(backup, ["--data", str(tmp_path / "typo")]).stderr
    assert not (tmp_path / "typo").exists()
