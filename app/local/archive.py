"""A backup file: the whole database, keys included, in pg_dump's custom format."""

import itertools
import os
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from app.local.failure import Failure
from app.local.folder import rename_durably
from app.local.postgres import postgres_programs

OUR_TABLES = ("alembic_version", "workspaces", "secrets")


def dated_name(folder: Path, prefix: str) -> Path:
    stem = f"{prefix}-{datetime.now(UTC):%Y-%m-%dT%H%M%SZ}"
    names = (folder / (f"{stem}-{n}.dump" if n > 1 else f"{stem}.dump") for n in itertools.count(1))
    return next(name for name in names if not name.exists())


def write_archive(database_url: str, target: Path) -> None:
    """Write one consistent snapshot. The file appears whole and flushed, or not at all."""
    try:
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".dibs-backup-") as scratch:
            draft = Path(scratch, "draft").resolve()
            draft.touch(mode=0o600)
            result = _run("pg_dump", database_url, "--format=custom", f"--file={draft}")
            if result.returncode:
                raise Failure(f"Could not take a backup: {_reason(result)}")
            rename_durably(draft, target)
    except OSError as error:
        raise Failure(f"Cannot write {target} ({error.strerror}): choose another place.") from error


def check_archive(source: Path) -> None:
    result = _run("pg_restore", None, "--list", str(source))
    if result.returncode or not all(f" TABLE DATA public {table} " in result.stdout for table in OUR_TABLES):
        raise Failure(
            f"{source} is not a file that `dibs backup` wrote, or is damaged; for an export, use `dibs import`."
        )


def load_archive(source: Path, database_url: str) -> None:
    """Load it into an empty database, all or nothing."""
    options = ["--single-transaction", "--no-owner", "--no-privileges", "--no-comments"]
    result = _run("pg_restore", database_url, *options, str(source))
    if result.returncode:
        raise Failure(f"Could not load {source}, so nothing was changed: {_reason(result)}")


def _run(program: str, database_url: str | None, *arguments: str) -> subprocess.CompletedProcess[str]:
    command, env = [str(postgres_programs() / program)], dict(os.environ)
    if database_url:
        parts = conninfo_to_dict(database_url)
        if password := parts.pop("password", None):  # Any user can read a command line.
            env["PGPASSWORD"] = str(password)
        command += ["--no-password", f"--dbname={make_conninfo('', **parts)}"]
    return subprocess.run([*command, *arguments], env=env, capture_output=True, text=True, errors="replace")


def _reason(result: subprocess.CompletedProcess[str]) -> str:
    return result.stderr.partition("\n")[0].rpartition("error: ")[2].rstrip(".") + "."
