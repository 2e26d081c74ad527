import os
import subprocess
import sys

from app.local.folder import DataFolder
from app.local.locks import is_locked
from app.local.reach import using_database

COUNT = """
import os, pathlib, sys, psycopg
from app.local.reach import using_database
with using_database(pathlib.Path(sys.argv[1])), psycopg.connect(os.environ["DATABASE_URL"]) as connection:
    connection.execute("CREATE SEQUENCE IF NOT EXISTS visits")
    print(connection.execute("SELECT nextval('visits')").fetchone()[0])
"""


def test_commands_on_a_stopped_install_take_turns_and_leave_nothing_running(tmp_path, monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    commands = [subprocess.Popen([sys.executable, "-c", COUNT, tmp_path], stdout=subprocess.PIPE) for _ in range(3)]
    assert sorted(int(command.communicate()[0]) for command in commands) == [1, 2, 3]
    assert not any(map(is_locked, (tmp_path / "run").iterdir()))


def test_the_environment_is_the_running_instances_only_for_a_while(tmp_path, monkeypatch):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    monkeypatch.setenv("DIBS_URL", "https://other.example")
    with (
        DataFolder(tmp_path).serving({"DATABASE_URL": "postgresql:///served", "DIBS_URL": ""}),
        using_database(tmp_path),
    ):
        assert (os.environ["DATABASE_URL"], os.environ.get("DIBS_URL")) == ("postgresql:///served", None)
    assert (os.environ.get("DATABASE_URL"), os.environ["DIBS_URL"]) == (None, "https://other.example")


def test_database_url_wins_over_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql:///own")
    with using_database(tmp_path / "data"):
        assert os.environ["DATABASE_URL"] == "postgresql:///own"
    assert not (tmp_path / "data").exists()


def test_an_instance_on_that_same_database_still_supplies_its_port_and_valkey(tmp_path, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql:///own")
    served = {"DATABASE_URL": "postgresql:///own", "REDIS_URL": "unix:///ours", "DIBS_PORT": "9000"}
    with DataFolder(tmp_path).serving(served), using_database(tmp_path):
        assert {name: os.environ[name] for name in served} == served
