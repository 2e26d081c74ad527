"""Bringing the database to this release's schema."""

import logging
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg import pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy.exc import DBAPIError

from app.core.dibs_launcher import python_module
from app.core.settings import settings
from app.db.frozen import CONNECT_SECONDS
from app.db.pool import connect

MIGRATIONS = Path(__file__).parents[3] / "migrations"
ONE_AT_A_TIME = "SELECT pg_advisory_xact_lock(-1)"  # Workspaces take the positive locks.
RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


class UnusableDatabase(Exception):
    """Its message tells the operator what is wrong, and holds no password."""


def revisions() -> list[str]:
    """Oldest first. A migration's file name starts with its revision."""
    return sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def current_revision() -> str | None:
    """None for an empty database. A migration that is under way is waited for."""
    with connect(autocommit=False) as connection:
        connection.execute(ONE_AT_A_TIME)
        if connection.execute("SELECT to_regclass('alembic_version')").fetchone() == (None,):
            return None
        row = connection.execute("SELECT version_num FROM alembic_version").fetchone()
    return str(row[0]) if row else None


def pending() -> bool:
    known, current = revisions(), current_revision()
    if current is not None and current not in known:
        raise UnusableDatabase("This data was written by a newer release of Dibs. Upgrade Dibs to open it.")
    return current != known[-1]


def migrate() -> None:
    """Alembic gets a process of its own, since loading it would slow every start and its memory would never return."""
    if pending():
        command = [*python_module("app.db.migrate.with_alembic"), str(MIGRATIONS)]
        env = os.environ | {"DATABASE_URL": settings().database_url}
        run = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        if run.returncode:
            raise UnusableDatabase(run.stdout.strip() or "The database was not upgraded; the messages are above.")


def wait_for_postgres() -> None:
    """For as long as it is down or still starting. One that answers and turns us away is not waited for."""
    address = make_conninfo(settings().database_url, connect_timeout=CONNECT_SECONDS).encode()

    def is_down() -> bool:
        return pq.PGconn.ping(address) in (pq.Ping.NO_RESPONSE, pq.Ping.REJECT)

    if is_down():
        log.warning("The Postgres at DATABASE_URL does not answer. Dibs will start when it does.")
        while is_down():
            time.sleep(RETRY_SECONDS)
        log.warning("Postgres answers now.")


@contextmanager
def explained_errors() -> Iterator[None]:
    """Whatever is wrong with the database, or with its address, leaves as `UnusableDatabase`."""
    try:
        conninfo_to_dict(settings().database_url)
    except psycopg.ProgrammingError:  # Its message would quote the password.
        raise UnusableDatabase(
            "DATABASE_URL is not valid: write it as postgresql://user:password@host/database."
        ) from None
    try:
        yield
    except (psycopg.Error, DBAPIError) as error:
        reason = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
        raise UnusableDatabase(
            f"Postgres could not be used ({reason}): check it, and DATABASE_URL if you set that."
        ) from error
