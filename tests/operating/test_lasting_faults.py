"""A full disk and deleted programs are named as such, wherever they show."""

import errno
import json
import shutil
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from app.cli.entry import main
from app.core.refusals import Refusal
from app.db import outages
from app.db.sql import database
from app.local import up
from tests.accounts.visiting import Visitor
from tests.gunicorn import running_server


@pytest.fixture
def full_disk(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=4096))


def test_a_write_that_postgres_has_no_room_for_says_so_and_so_does_readyz(services, monkeypatch):
    monkeypatch.setattr(outages, "_disk_full_at", float("-inf"))  # Put back afterwards.
    with pytest.raises(Refusal, match="is full"), database() as sql:
        sql.run("DO $$ BEGIN RAISE disk_full; END $$")
    ready = Visitor().get("/readyz")
    assert (ready.status_code, "is full" in ready.json["message"]) == (503, True)


def test_readyz_notices_a_full_disk_before_any_write_fails(services, full_disk, monkeypatch, tmp_path):
    assert Visitor().get("/readyz").status_code == 200  # Someone else's Postgres has a disk of its own.
    monkeypatch.setenv(outages.DATA_VARIABLE, str(tmp_path))
    assert "is full" in Visitor().get("/readyz").json["message"]


def test_doctor_names_deleted_programs(services, tmp_path):
    (program := tmp_path / "postgres").touch()
    with running_server(tmp_path, 1, **{outages.PROGRAMS_VARIABLE: str(program)}) as server:
        program.unlink()
        result = CliRunner().invoke(main, ["doctor", "--json"], env={"DIBS_URL": server.url, "HOME": str(tmp_path)})
    found = json.loads(result.stdout)["checks"][0]
    assert (found["level"], "download cache" in found["message"], "start it again" in found["message"]) == (
        "problem",
        True,
        True,
    )


def test_a_start_on_a_full_disk_is_one_sentence(full_disk, tmp_path, monkeypatch):
    command, environment = ["up", "--data", str(tmp_path), "--port", "0"], {"DATABASE_URL": None}
    monkeypatch.setattr("signal.signal", lambda *_: None)  # `dibs up` would keep this process's signals.
    result = CliRunner().invoke(main, command, env=environment)
    assert result.stderr == f"Error: The disk that holds {tmp_path} is full: free some space there.\n"

    def fails(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(up, "running_instance", fails)
    assert CliRunner().invoke(main, command).stderr == "Error: The disk is full: free some space.\n"
