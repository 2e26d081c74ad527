"""A web server that is started by hand, with no `dibs up` to see that Postgres is there."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg
import requests
from psycopg.conninfo import make_conninfo

from tests.gunicorn import ROOT


@contextmanager
def gunicorn(database_url):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-m", "gunicorn", "--bind", f"fd://{listener.fileno()}", "--workers=1", "wsgi:app"]
        env = os.environ | {"DATABASE_URL": database_url}
        with subprocess.Popen(
            command, cwd=ROOT, env=env, pass_fds=[listener.fileno()], stderr=subprocess.PIPE, text=True
        ) as process:
            try:
                yield process, f"http://127.0.0.1:{listener.getsockname()[1]}"
            finally:
                process.terminate()


def test_it_waits_for_a_postgres_that_is_down_and_then_serves(services):
    with psycopg.connect(services.database_url) as connection:
        sockets = connection.info.host
    with TemporaryDirectory() as folder:  # A socket's path must be short.
        later = Path(folder, "sockets")
        with gunicorn(make_conninfo(services.database_url, host=str(later))) as (process, url):
            assert "does not answer. Dibs will start when it does." in process.stderr.readline()
            later.symlink_to(sockets)
            assert requests.get(f"{url}/readyz", timeout=90).ok


def test_a_postgres_that_turns_it_away_is_one_sentence_without_the_password(services):
    with gunicorn(make_conninfo(services.database_url, dbname="misspelt", password="s3cret")) as (process, _):
        (line,) = process.stderr.read().splitlines()
        assert process.wait() == 1
    assert 'database "misspelt" does not exist' in line
    assert "s3cret" not in line
