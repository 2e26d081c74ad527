"""What one conversation in one client process holds: a private file that its hooks and its keeper share."""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, TypedDict

from app.cli import private

# Processes, such as shells, through which a client may start its hook.
LAUNCHERS = {"sh", "ash", "bash", "dash", "zsh", "fish", "ksh", "nu", "pwsh", "uv", "uvx"}


class Lease(TypedDict):
    id: str
    title: str
    url: str
    folder: str
    takenAt: float
    # The commit that was checked out then.
    head: str | None
    subagent: str | None
    # `dibs run` took it, and decides how it ends.
    borrowed: bool
    # Answers and comments not yet shown to the model, and the keys of those already shown.
    news: dict[str, str]
    told: list[str]
    lost: bool
    asking: bool
    reminded: bool


class Session(TypedDict, total=False):
    leases: dict[str, Lease]
    client: int
    keeper: int
    activity: Literal["working", "background", "idle", "closed"]
    activeAt: float
    compacted: bool
    # A hook's request to the keeper, which is removed once it is carried out.
    wanted: Literal["peek", "collect"]
    unreachable: bool


def session_path(client: str, conversation: str, process: int) -> Path:
    """The process is in the name because two of them can resume one conversation."""
    name = re.sub(r"[^\w-]", "", conversation)[:80]
    return private.home() / "sessions" / f"{client}-{name}-{process}.json"


@contextmanager
def editing(path: Path) -> Iterator[Session]:
    """Locks the session's file, so make no request inside. The file lasts as long as the session holds a lease."""
    with private.locked(path.with_name("lock")):
        session: Session = private.read(path) or Session(leases={})
        before = repr(session)
        yield session
        if not session["leases"]:
            path.unlink(missing_ok=True)
        elif repr(session) != before:
            private.write(path, session)


def client_process() -> int:
    process = os.getppid()
    while True:
        name, parent = _name_and_parent(process)
        if name not in LAUNCHERS or parent <= 1:
            return process
        process = parent


def _name_and_parent(process: int) -> tuple[str, int]:
    # psutil knows this too, but takes a third of a hook's time to load.
    if sys.platform == "linux":
        name, _, rest = Path(f"/proc/{process}/stat").read_text().partition("(")[2].rpartition(")")
        return name, int(rest.split()[1])
    listed = subprocess.check_output(["ps", "-o", "ppid=", "-o", "comm=", "-p", str(process)], text=True)
    parent, program = listed.strip().split(maxsplit=1)
    return Path(program).name.lstrip("-"), int(parent)
