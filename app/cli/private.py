"""Files that hold tokens: readable by their owner alone, and never seen half written."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from app.core.platforms import flush_to_disk, lock_until_closed


def home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "dibs"


def read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):  # A power cut can leave it empty.
        return {}


def write(path: Path, content: object, *, flush: bool = False) -> None:
    replace(path, json.dumps(content, indent=2) + "\n", flush=flush)


def replace(path: Path, text: str, *, flush: bool = False) -> None:
    """`flush` is for what must outlast a power cut."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(text.encode())
            if flush:
                file.flush()
                flush_to_disk(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    while True:
        with path.open("a") as file:
            lock_until_closed(file)
            if is_still_at(file, path):
                yield
                return


def is_still_at(file: IO[str], path: Path) -> bool:
    """The holder of a lock may delete its file. Whoever was waiting for it has then locked nothing."""
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False
