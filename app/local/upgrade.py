"""Bringing the database up to this release, after taking a backup."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy.exc import DBAPIError

from app.core.settings import settings
from app.db.migrate import NewerData, current_revision, migrate, pending
from app.local.archive import dated_name, write_archive
from app.local.failure import Failure
from app.local.folder import DataFolder


def upgrade(data: Path | None) -> None:
    """Migrate the database that the environment names. One that holds anything is backed up first."""
    with plain_database_errors():
        if not pending():
            return
        if current_revision():
            target = dated_name(DataFolder.at(data).subfolder("backups"), "before-upgrade")
            write_archive(settings().database_url, target)
            click.echo(f"Upgrading the database. The data as it was is in {target}.", err=True)
        migrate()


@contextmanager
def plain_database_errors() -> Iterator[None]:
    try:
        _check_url(settings().database_url)
        yield
    except NewerData as error:
        raise Failure(str(error)) from error
    except (psycopg.Error, DBAPIError) as error:
        reason = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
        raise Failure(f"Postgres could not be used ({reason}): check it, and DATABASE_URL if you set that.") from error


def _check_url(url: str) -> None:
    try:
        conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # Its message would quote the password.
        raise Failure("DATABASE_URL is not valid: write it as postgresql://user:password@host/database.") from None
