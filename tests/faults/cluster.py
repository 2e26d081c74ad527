"""Web servers and workers on one Postgres and one Redis, all of which can be crashed and started again."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
import psycopg
import requests
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import namedtuple_row

from app.local.child import Child
from app.local.services import running_services
from app.local.unprivileged import run_as
from tests.gunicorn import ROOT
from tests.worker import eventually

QUESTION_HOLD = 3
SETTINGS = {
    "DIBS_QUESTION_HOLD_SECONDS": str(QUESTION_HOLD),
    "DIBS_APPROVAL_SECONDS": "3",
    "DIBS_SWEEP_SECONDS": "2",
    "DIBS_OUTBOUND_ALLOW": "127.0.0.1",
}
# Fewer server connections than its clients have, so that they really do change hands.
_PGBOUNCER = """
[databases]
dibs = host={sockets} port=5432 user=dibs
[pgbouncer]
unix_socket_dir = {sockets}
listen_port = 6432
auth_type = any
pool_mode = transaction
default_pool_size = 12
max_client_conn = 200
server_login_retry = 1
log_connections = 0
log_disconnections = 0
"""


def find_pgbouncer():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")


def crash(child):
    """SIGKILL for the process and all that it forked, so that none of them can tidy up."""
    pid = child.pid
    assert pid, f"{child.name} had ended by itself. See {child.log}."  # To psutil, no id means our own.
    parent = psutil.Process(pid)
    parent.suspend()  # Or it could fork one more, which nothing would end.
    eventually(lambda: parent.status() == psutil.STATUS_STOPPED)
    for process in [*parent.children(recursive=True), parent]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    child.kill()


class Cluster:
    def __init__(self, folder, services, stack):
        self.folder, self.services, self._stack = folder, services, stack
        self.postgres, self.redis = services.postgres, services.valkey
        self.pgbouncer = None
        self.servers, self.workers = {}, []
        self.failed_starts = 0
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("DIBS_", "PG"))}
        inherited.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env = inherited | SETTINGS | {"DATABASE_URL": services.database_url, "REDIS_URL": services.redis_url}

    def add_pgbouncer(self):
        program = find_pgbouncer()
        sockets = Path(conninfo_to_dict(self.services.database_url)["host"])
        version = subprocess.check_output([program, "--version"], text=True).split()[1]
        prepares = [int(part) for part in version.split(".")[:2]] >= [1, 21]
        configuration = sockets / "pgbouncer.ini"
        configuration.write_text(_PGBOUNCER.format(sockets=sockets) + "max_prepared_statements = 200\n" * prepares)
        configuration.chmod(0o644)
        address = sockets / ".s.PGSQL.6432"
        self.pgbouncer = self._start(
            "pgbouncer",
            [program, configuration],
            cwd=sockets,
            ready=address.exists,
            before_start=lambda: address.unlink(missing_ok=True),
            run_as=run_as(),
        )
        self.pgbouncer.wait_ready()
        self.env["DATABASE_URL"] = self.services.database_url.replace("port=5432", "port=6432")
        self.env["DIBS_PREPARED_STATEMENTS"] = str(prepares)
        return f"PgBouncer {version}, prepared statements {'on' if prepares else 'off'}"

    def add_server(self, wsgi="wsgi:app"):
        """The port is held here, so it stays the same through a crash."""
        listener = self._stack.enter_context(socket.create_server(("127.0.0.1", 0), backlog=2048))
        port = listener.getsockname()[1]
        command = [sys.executable, "-m", "gunicorn", "--bind", f"fd://{listener.fileno()}", "--workers", "2", wsgi]
        url = f"http://127.0.0.1:{port}"
        self.servers[url] = self._start(f"web-{port}", command, pass_fds=[listener.fileno()])
        return url

    def add_worker(self):
        self.workers.append(self._start(f"worker-{len(self.workers)}", [sys.executable, "-m", "workers"]))

    def restart_ended_servers(self):
        """As a service manager would. A server that finds Postgres down while it starts exits with an error."""
        for server in self.servers.values():
            if not server.pid:
                self.failed_starts += 1
                server.spawn()

    def wait_for_servers(self):
        def answers(url):
            assert self.servers[url].pid, self.servers[url].log.read_text()
            with suppress(requests.Timeout):
                return requests.get(f"{url}/readyz", timeout=2).ok

        for url in self.servers:
            eventually(partial(answers, url), 150)

    def logged_errors(self):
        """The servers' own word of a 500, which covers callers that keep no journal, such as runners."""
        lines = [line for server in self.servers.values() for line in server.log.read_text().splitlines()]
        return [line for line in lines if "Exception on " in line]

    def crews(self, count=1):
        command = [sys.executable, "-m", "tests.faults.crew", str(count)]
        return json.loads(subprocess.check_output(command, cwd=ROOT, env=self.env))

    def connect(self):
        return psycopg.connect(self.services.database_url, autocommit=True, row_factory=namedtuple_row)

    def _start(self, name, command, cwd=ROOT, **more):
        log = self.folder / f"{name}.log"
        child = Child(name, command, self.folder / f"{name}.pid", cwd, dict(self.env), log, stop_seconds=2, **more)
        self._stack.callback(child.stop)
        child.spawn()
        return child


@contextmanager
def running_cluster(folder):
    with running_services(folder / "data") as services, ExitStack() as stack:
        yield Cluster(folder, services, stack)
