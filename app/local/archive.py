"""A backup file: the whole database, keys included, in pg_dump's custom format."""

import itertools
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import IO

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
            with _start("pg_dump", database_url, "--format=custom", f"--file={draft}") as dump:
                _check(dump, "Could not take a backup")
            rename_durably(draft, target)
    except OSError as error:
        raise Failure(f"Cannot write {target} ({error.strerror}): choose another place.") from error


def check_archive(source: Path) -> None:
    with _start("pg_restore", None, "--list", str(source), stdout=PIPE) as listing:
        contents = listing.communicate()[0]
    if listing.returncode or not all(f" TABLE DATA public {table} ".encode() in contents for table in OUR_TABLES):
        raise Failure(
            f"{source} is not a file that `dibs backup` wrote, or is damaged; for an export, use `dibs import`."
        )


def load_archive(source: Path, database_url: str) -> None:
    """Load it into an empty database, all or nothing: the script's last line is its only commit."""
    options = ["--single-transaction", "--no-owner", "--no-privileges", "--no-comments", "--file=-"]
    with (
        _start("pg_restore", None, *options, str(source), stdout=PIPE) as script,
        _start("psql", database_url, "--no-psqlrc", "--set=ON_ERROR_STOP=1", stdin=PIPE, stdout=DEVNULL) as psql,
    ):
        assert script.stdout and psql.stdin
        with suppress(BrokenPipeError):  # psql stopped at an error, which it reports.
            psql.stdin.writelines(_for_any_postgres(script.stdout))
        for process in (psql, script):
            _check(process, f"Could not load {source}, so nothing was changed")


def _for_any_postgres(script: IO[bytes]) -> Iterator[bytes]:
    """pg_restore's preamble sets something that Postgres 15 and 16 do not know."""
    for line in script:
        if line.startswith(b"SET transaction_timeout"):
            break
        yield line
    yield from script


def _start(
    program: str, database_url: str | None, *arguments: str, stdin: int | None = None, stdout: int | None = None
) -> Popen[bytes]:
    command, env = [str(postgres_programs() / program)], dict(os.environ)
    if database_url:
        parts = conninfo_to_dict(database_url)
        if password := parts.pop("password", None):  # Any user can read a command line.
            env["PGPASSWORD"] = str(password)
        command += ["--no-password", f"--dbname={make_conninfo('', **parts)}"]
    return Popen([*command, *arguments], env=env, stdin=stdin, stdout=stdout, stderr=PIPE)


def _check(process: Popen[bytes], otherwise: str) -> None:
    said = process.communicate()[1].decode(errors="replace")
    if process.returncode:
        reason = re.search(r"(?i)error: +(.*)", said)
        raise Failure(f"{otherwise}: {(reason[1] if reason else said.strip()).rstrip('.')}.")
