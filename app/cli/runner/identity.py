"""What stays the same when a runner is started again, so that its pause, its fault and its spending carry over."""

import fcntl
import os
import re
import socket
from contextlib import suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

from app.cli import private
from app.cli.failures import Json


def folder_name() -> str:
    """Fit for a file's name."""
    folder = Path.cwd()
    return f"{_readable(folder.name)}-{_digest(folder)}"


def runner_name(command: str, filters: Json) -> str:
    return f"{folder_name()}-{_readable(command)}-{_digest(command, filters)}"


def claim_instance(name: str) -> str:
    """Runners that are alike and run at once are numbered, by locks that last as long as their processes."""
    folder, number = private.home() / "runners", 0
    with suppress(OSError):  # The home folder may be read-only.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        number = next(each for each in count() if _lock(folder / f"{name}-{each}.lock"))
    return f"{name}-{_digest(socket.gethostname())}-{number}"


def _lock(path: Path) -> bool:
    file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(file)
        return False
    return True


def _readable(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:24] or "x"


def _digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:6]
