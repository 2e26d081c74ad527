"""`dibs restore`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import psycopg
from psycopg.conninfo import make_conninfo

from app.change import change
from app.core.actors import Caller
from app.core.settings import settings
from app.db.migrate import current_revision, migrate
from app.db.sql import database
from app.inbox.approvals import after_restore
from app.local.archive import check_archive, dated_name, load_archive, write_archive
from app.local.failure import Failure
from app.local.folder import DataFolder
from app.local.postgres import is_embedded
from app.local.reach import data_option, environment, using_database
from app.local.supervision import paused
from app.local.upgrade import plain_database_errors


@click.command()
@click.argument("source", metavar="FILE", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--already-loaded", is_flag=True, help="In place of FILE, for a database that you restored yourself.")
@data_option
def restore(source: Path | None, already_loaded: bool, data: Path | None) -> None:
    """Replace everything with a backup. Dibs can be running or stopped; what it holds now is backed up first.

    Runs that were live in the backup end, and its unspent approvals return to the Inbox.
    """
    if bool(source) == already_loaded:
        raise click.UsageError("Give either the FILE to restore or --already-loaded.")
    if source:
        check_archive(source)
    folder = DataFolder.at(data)
    with using_database(data), plain_database_errors():
        if not source:
            _make_usable()
        elif is_embedded(folder, settings().database_url):
            _replace(folder, source)
        else:
            _fill(source)
    click.echo("Restored. Runs that were live have ended, and unspent approvals are back in the Inbox.")


def _make_usable() -> None:
    """Migrate the restored data, end its runs, and return its unspent approvals to the Inbox."""
    migrate()
    with database() as sql:
        workspace_ids = sql.values(int, "SELECT id FROM workspaces")
    for workspace_id in workspace_ids:
        with change(Caller(workspace_id)) as c:
            after_restore(c)


def _fill(source: Path) -> None:
    """Someone else's Postgres may have servers on it that we cannot pause, so nothing in it is replaced."""
    if current_revision():
        raise Failure("The database at DATABASE_URL already holds Dibs data: restore into an empty one.")
    load_archive(source, settings().database_url)
    _make_usable()


def _replace(folder: DataFolder, source: Path) -> None:
    """Build the new database beside the old and swap their names, so that a failure changes nothing."""
    live = settings().database_url
    with psycopg.connect(live, dbname="postgres", autocommit=True) as server:
        server.execute("SELECT pg_advisory_lock(0)")  # One restore at a time.
        with _spare(server):
            spare = make_conninfo(live, dbname="dibs_spare")
            load_archive(source, spare)
            with _using(spare):
                _make_usable()
            with paused(folder):
                if current_revision():
                    kept = dated_name(folder.subfolder("backups"), "before-restore")
                    write_archive(live, kept)
                    click.echo(f"The data as it was is in {kept}.", err=True)
                server.execute(
                    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                    "WHERE datname IN ('dibs', 'dibs_spare')"
                )
                with server.transaction():
                    server.execute("ALTER DATABASE dibs RENAME TO dibs_old")
                    server.execute("ALTER DATABASE dibs_spare RENAME TO dibs")
                    server.execute("ALTER DATABASE dibs_old RENAME TO dibs_spare")


@contextmanager
def _spare(server: psycopg.Connection) -> Iterator[None]:
    drop = "DROP DATABASE IF EXISTS dibs_spare WITH (FORCE)"
    server.execute(drop)
    server.execute("CREATE DATABASE dibs_spare")
    try:
        yield
    finally:
        server.execute(drop)


@contextmanager
def _using(database_url: str) -> Iterator[None]:
    try:
        with environment({"DATABASE_URL": database_url}):
            settings.cache_clear()
            yield
    finally:
        settings.cache_clear()
