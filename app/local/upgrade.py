"""Bringing the database up to this release, after taking a backup."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from app.core.settings import settings
from app.db.migrate import UnusableDatabase, current_revision, explained_errors, migrate, pending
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
        with explained_errors():
            yield
    except UnusableDatabase as error:
        raise Failure(str(error)) from error
