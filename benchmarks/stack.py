"""A Dibs to measure: `dibs up` on its defaults, in a folder that is thrown away."""

import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from app.accounts.tokens import add_connection, issue_token
from app.accounts.workspaces import add_member, create_workspace, person_by_email
from app.change import change
from app.core.actors import Caller
from app.db.sql import transaction
from app.local.reach import only_settings, using_database


@dataclass(frozen=True)
class Stack:
    url: str
    pid: int
    data: Path
    seconds_to_ready: float


@dataclass(frozen=True)
class Crew:
    """A workspace, and tokens for its owner and its agents."""

    workspace_id: int
    person_id: str
    person: str
    agents: list[str]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def dibs_up(data: Path, **settings: str) -> Iterator[Stack]:
    """While it runs, this process too has these settings and none of the shell's."""
    port, began = free_port(), time.perf_counter()
    command = [sys.executable, "-m", "app.cli", "up", "--data", str(data), "--port", str(port)]
    own = only_settings(PYTHONDONTWRITEBYTECODE="", **settings)
    with own, subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            if not any("/api/mcp" in line for line in process.stdout or ()):
                raise SystemExit("dibs up did not start.")
            yield Stack(f"http://127.0.0.1:{port}", process.pid, data, time.perf_counter() - began)
        finally:
            process.terminate()


@contextmanager
def fresh_stack(**settings: str) -> Iterator[Stack]:
    """This process can reach its database too, to set the scene."""
    with (
        tempfile.TemporaryDirectory() as folder,
        dibs_up(Path(folder, "data"), **settings) as stack,
        using_database(stack.data),
    ):
        yield stack


def new_crew(agents: int) -> Crew:
    with transaction() as sql:
        workspace_id = create_workspace(sql, "Benchmark")
        person = person_by_email(sql, f"owner-{secrets.token_hex(4)}@example.com", "Owner")
    with change(Caller(workspace_id)) as c:
        member = add_member(c, person, "owner")
        own = issue_token(c, add_connection(c, member, "Terminal", "person"))
        tokens = [issue_token(c, add_connection(c, member, f"Agent {n + 1}", "full")) for n in range(agents)]
    return Crew(workspace_id, person.id, own, tokens)
