"""The data folder: where things are in it, and who is using it."""

import fcntl
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from app.core.platforms import flush_to_disk
from app.local.failure import Failure
from app.local.locks import is_locked, open_lock, try_lock, wait_until
from app.local.unprivileged import allow_sockets

LOG_BYTES = 5_000_000
WAIT_SECONDS = 60
SOCKETS = "/tmp/dibs-"  # A socket's path may have only about 100 bytes, so they live outside the data folder.


class InUse(Failure):
    """Another process holds the data folder."""


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @classmethod
    def at(cls, path: Path | None) -> "DataFolder":
        chosen = path or os.environ.get("DIBS_DATA") or platformdirs.user_data_path("dibs")
        return cls(Path(chosen).expanduser().resolve())

    def subfolder(self, name: str) -> Path:
        """A private subfolder. The folder itself may be the user's own, so its mode is left alone."""
        run, part = self.path / "run", self.path / name
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Root too is refused, since it would leave files there that the owner cannot use.
            if run.exists() and (uid := run.stat().st_uid) != os.geteuid():
                raise Failure(f"{self.path} belongs to user {uid}: run this as that user (sudo -Hu '#{uid}').")
            part.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise Failure(f"Cannot keep data in {part} ({error.strerror}): check --data.") from error
        return part

    @property
    def sockets(self) -> Path:
        """Where the servers listen while the folder is held."""
        return (self.path / "run" / "sockets").readlink()

    @property
    def address(self) -> dict[str, str]:
        """DIBS_URL and DIBS_PORT as `dibs up` last had them, so that links made meanwhile will work."""
        path = self.path / "run" / "address"
        return json.loads(path.read_bytes()) if path.exists() else {"DIBS_URL": ""}

    def keep_address(self, address: dict[str, str]) -> None:
        save_json(self.subfolder("run") / "address", address)

    @property
    def report(self) -> Path:
        """Where a starting web server tells `dibs up` the sign-in link, or why it cannot start."""
        return self.subfolder("run") / "report"

    @property
    def stores_starting(self) -> Path:
        """Exists until `dibs up` has started Postgres and Valkey. The web server loads meanwhile, and then waits."""
        return self.subfolder("run") / "stores-starting"

    def pid_file(self, name: str) -> Path:
        return self.subfolder("run") / f"{name}.pid"

    def log(self, name: str) -> Path:
        path = self.subfolder("logs") / f"{name}.log"
        if path.exists() and path.stat().st_size > LOG_BYTES:
            path.replace(path.with_suffix(".old"))
        return path

    @contextmanager
    def serving(self, environment: dict[str, str]) -> Iterator[None]:
        """Tell other commands how to reach the running instance."""
        path = self.subfolder("run") / "serving"
        with open_lock(path) as file:
            file.truncate()
            file.write(json.dumps(environment).encode())
            fcntl.flock(file, fcntl.LOCK_EX)
            try:
                yield
            finally:
                path.unlink()

    def served(self) -> dict[str, str] | None:
        """The environment of the `dibs up` that is serving this folder, if one is."""
        path = self.path / "run" / "serving"
        with suppress(FileNotFoundError):
            return json.loads(path.read_bytes()) if is_locked(path) else None
        return None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Be the only process that runs servers on this folder. A passing command is waited for."""
        run = self.subfolder("run")
        with open_lock(run / "lock") as lock:
            wait_until(lambda: try_lock(lock) or bool(self.served()), WAIT_SECONDS)
            if not try_lock(lock):
                raise InUse(f"Dibs is already running on {self.path}: stop it, or choose another --data.")
            with _socket_folder(run / "sockets"):
                yield


def save_json(path: Path, value: object) -> None:
    """A file that a power cut left empty would stop every later start."""
    draft = path.with_suffix(".draft")
    draft.write_text(json.dumps(value))
    rename_durably(draft, path)


def rename_durably(draft: Path, target: Path) -> None:
    """Without flushing the folder, a power cut could undo the rename after we had relied on it."""
    _flush(draft)
    draft.replace(target)
    _flush(target.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        flush_to_disk(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def _socket_folder(link: Path) -> Iterator[None]:
    run = link.parent.stat()
    ours = f"{SOCKETS}{run.st_dev:x}-{run.st_ino:x}-"
    # A crash leaves its folder behind. The link in a copy of the data leads to someone else's.
    if link.is_symlink() and str(link.readlink()).startswith(ours):
        shutil.rmtree(link.readlink(), ignore_errors=True)
    sockets = Path(tempfile.mkdtemp(prefix=Path(ours).name, dir=Path(ours).parent))
    try:
        allow_sockets(sockets)
        link.unlink(missing_ok=True)
        link.symlink_to(sockets)
        yield
    finally:
        link.unlink(missing_ok=True)
        shutil.rmtree(sockets, ignore_errors=True)
