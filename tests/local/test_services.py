import os
import shutil
import signal
import stat
import subprocess
import sys
from contextlib import closing, suppress
from dataclasses import replace

import psutil
import psycopg
import pytest
import redis

from app.local.failure import Failure
from app.local.folder import DataFolder
from app.local.locks import is_locked, wait_until
from app.local.postgres import postgres
from app.local.services import running_services

HOLD = """
import pathlib, sys
from app.local.services import running_services
with running_services(pathlib.Path(sys.argv[1])) as services:
    print(services.postgres.pid, flush=True)
    sys.stdin.read()
"""


def query(services, sql):
    with psycopg.connect(services.database_url) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchone()[0] if cursor.description else None


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Private, too long for a socket's path, and awkward for a shell."""
    private = tmp_path_factory.mktemp("services") / ('it\'s "ü" $HOME ' + "x" * 120)
    private.mkdir(mode=0o700)
    with running_services(private / "data") as services:
        query(services, "CREATE TABLE notes AS SELECT 'Жук' AS note")
    return private / "data"


def test_commits_are_flushed_and_nothing_listens_on_the_network(data):
    with running_services(data) as services:
        for name in ("fsync", "synchronous_commit", "full_page_writes"):
            assert query(services, f"SHOW {name}") == "on"
        assert query(services, "SHOW listen_addresses") == ""
        assert redis.from_url(services.redis_url).config_get("port") == {"port": "0"}
        assert query(services, "SELECT lower(note) FROM notes") == "жук"


def test_no_folder_is_opened_to_other_users(data):
    with running_services(data):
        sockets = DataFolder(data).sockets
        for folder in (data.parent, data, data / "postgres", data / "run", sockets):
            assert folder.stat().st_mode & stat.S_IRWXO == 0
    assert not sockets.exists()


def test_killed_servers_come_back_at_the_same_address_with_every_commit(data):
    with running_services(data) as services:
        query(services, "CREATE TABLE kept AS SELECT 42 AS answer")
        for child in (services.postgres, services.valkey):
            child.kill()
            child.start()
        assert query(services, "SELECT answer FROM kept") == 42
        assert redis.from_url(services.redis_url).ping()


def test_a_backend_that_outlives_a_killed_postgres_does_not_block_the_next_start(data):
    with running_services(data) as services, closing(psycopg.connect(services.database_url)) as connection:
        backend = psutil.Process(connection.info.backend_pid)
        backend.suspend()  # Like one in a long computation, it does not notice that its parent has gone.
        try:
            with (
                services.postgres.pid_file.open() as pid_file,
                subprocess.Popen(["cat"], stdin=subprocess.PIPE, pass_fds=[pid_file.fileno()]) as bystander,
            ):
                os.kill(services.postgres.pid, signal.SIGKILL)
                assert wait_until(lambda: services.postgres.pid is None, 30)
                next_start = postgres(DataFolder(data))
                next_start.start()
                assert query(services, "SELECT note FROM notes") == "Жук"
                next_start.stop()
                assert bystander.poll() is None
        finally:
            with suppress(psutil.Error):
                backend.kill()


def test_servers_stop_when_their_owner_is_killed(data):
    command = [sys.executable, "-c", HOLD, data]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as owner:
        owner.stdout.readline()
        sockets = DataFolder(data).sockets
        owner.kill()
    for name in ("postgres", "valkey"):
        assert wait_until(lambda name=name: not is_locked(data / "run" / f"{name}.pid"), 30)
    with running_services(data):
        assert not sockets.exists()


def test_a_process_that_reuses_an_old_id_is_left_alone(data):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (data / "run" / "postgres.pid").write_text(str(bystander.pid))
        (data / "postgres" / "18" / "postmaster.pid").write_text(f"{bystander.pid}\n/\n0\n5432\n/tmp/dibs-old\n")
        with running_services(data) as services:
            assert query(services, "SELECT note FROM notes") == "Жук"
        assert bystander.poll() is None


def test_a_postgres_started_by_hand_is_never_joined_by_a_second(data):
    folder = DataFolder(data)
    with folder.locked():
        ours = postgres(folder)
        elsewhere = f"--unix_socket_directories=/{folder.sockets}"  # As far as its pid file tells.
        by_hand = replace(ours, command=[*ours.command, elsewhere], pid_file=folder.pid_file("by-hand"))
        by_hand.ready = lambda: (folder.sockets / ".s.PGSQL.5432").exists()
        by_hand.start()
        try:
            with pytest.raises(Failure, match="Postgres did not start"):
                ours.start()
            assert by_hand.pid
        finally:
            ours.stop()
            by_hand.stop()


def test_starting_a_copy_of_a_running_folder_does_not_disturb_the_original(data, tmp_path):
    with running_services(data) as original:
        os.kill(original.postgres.pid, signal.SIGSTOP)  # No file comes or goes during the copy.
        try:
            shutil.copytree(data, tmp_path / "copy", symlinks=True)
        finally:
            os.kill(original.postgres.pid, signal.SIGCONT)
        with running_services(tmp_path / "copy") as copy:
            assert query(copy, "SELECT note FROM notes") == "Жук"
        assert query(original, "SELECT note FROM notes") == "Жук"


def test_data_of_another_postgres_version_is_not_replaced_by_an_empty_board(tmp_path):
    (tmp_path / "postgres" / "19").mkdir(parents=True)
    with pytest.raises(Failure, match="is for Postgres 19"), running_services(tmp_path):
        pass
