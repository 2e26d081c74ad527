"""The embedded Valkey. It holds only hints, so it writes nothing to disk."""

import socket
from pathlib import Path
from urllib.parse import quote

from app.local.child import Child
from app.local.folder import DataFolder
from app.local.programs import installed
from app.local.unprivileged import run_as


def valkey_programs() -> Path:
    return installed("valkey-server 9.*")


def redis_url(folder: DataFolder) -> str:
    return f"unix://{quote(str(folder.sockets))}/valkey.sock"


def valkey(folder: DataFolder) -> Child:
    """Valkey on a held folder, not yet started."""
    address = folder.sockets / "valkey.sock"
    options = ["--port", "0", "--unixsocket", str(address), "--save", "", "--loglevel", "warning"]
    return Child(
        "Valkey",
        [valkey_programs() / "valkey-server", *options],
        folder.pid_file("valkey"),
        cwd=folder.sockets,
        env={},
        log=folder.log("valkey"),
        ready=lambda: _listens(address),
        before_start=valkey_programs,  # Downloads them again, if the cache was deleted since the last start.
        run_as=run_as(),
    )


def _listens(address: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(address)) == 0
