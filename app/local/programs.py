"""Programs from conda-forge, installed once into a cache that every data folder shares."""

import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import IO

import click
import platformdirs

from app.core.dibs_launcher import python_module
from app.local.failure import Failure
from app.local.locks import open_lock
from app.local.unprivileged import check_reachable

# Python children start here, where a wsgi.py or app.py in the user's folder cannot shadow ours.
SOURCE_ROOT = Path(__file__).resolve().parents[2]


def cache_folder() -> Path:
    if chosen := os.environ.get("DIBS_CACHE"):
        return Path(chosen).expanduser().resolve()
    # Root's Postgres runs as another user, who cannot read root's home.
    return platformdirs.site_cache_path("dibs") if os.geteuid() == 0 else platformdirs.user_cache_path("dibs")


def installed(*specs: str) -> Path:
    """Return the `bin` folder of these packages, downloading them if this is their first use."""
    name = re.sub(r"[^a-z0-9]+", "-", " ".join(specs)).strip("-")
    prefix = cache_folder() / name
    check_reachable(prefix.parent)
    if not _is_whole(prefix):
        try:
            if not prefix.parent.exists():
                prefix.parent.mkdir(parents=True, exist_ok=True)
                prefix.parent.chmod(0o755)
            lock = open_lock(prefix.parent / f"{name}.lock")
        except OSError as error:
            raise Failure(
                f"Cannot keep programs in {prefix.parent} ({error.strerror}): set DIBS_CACHE to another folder."
            ) from error
        with lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _is_whole(prefix):
                _download(prefix, specs, lock)
                (prefix / ".complete").touch()
    return prefix / "bin"


def _is_whole(prefix: Path) -> bool:
    """`rm -r` of the folder's visible contents leaves the marker behind."""
    return (prefix / ".complete").exists() and (prefix / "bin").exists()


def _download(prefix: Path, specs: tuple[str, ...], lock: IO[bytes]) -> None:
    names = " and ".join(spec.split()[0] for spec in specs)
    click.echo(f"Downloading {names} from conda-forge (first run only)...", err=True)
    shutil.rmtree(prefix, ignore_errors=True)
    log = prefix.parent / "download.log"
    with log.open("wb") as output:
        command = [*python_module("app.local.download"), str(prefix), *specs]
        # It shares our lock, so that if we are killed the next attempt waits for it to end.
        result = subprocess.run(
            command, pass_fds=[lock.fileno()], cwd=SOURCE_ROOT, stdout=output, stderr=output, umask=0o022
        )
    if result.returncode:
        raise Failure(
            f"Could not download {names} from conda.anaconda.org (details in {log}): check the network "
            "and try again, or set DATABASE_URL and REDIS_URL to use your own servers."
        )
