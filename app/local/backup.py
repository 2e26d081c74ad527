"""`dibs backup`."""

from pathlib import Path

import click

from app.core.settings import settings
from app.db.migrate import current_revision
from app.local.archive import dated_name, write_archive
from app.local.failure import Failure
from app.local.folder import DataFolder
from app.local.reach import data_option, require_data, using_database
from app.local.upgrade import plain_database_errors


@click.command()
@click.argument("target", metavar="[FILE | FOLDER]", required=False, type=click.Path(path_type=Path))
@click.option("--keep", type=click.IntRange(1), metavar="N", help="Then delete all but the folder's newest N.")
@data_option
def backup(target: Path | None, keep: int | None, data: Path | None) -> None:
    """Write everything, keys included, to one file, and print its path. Dibs can be running or stopped.

    In a folder the file is named after the time. The default is `backups` in the data folder.
    """
    folder = DataFolder.at(data)
    require_data(data)
    target = target or folder.subfolder("backups")
    if keep and not target.is_dir():
        raise Failure(f"--keep needs a folder, and {target} is not one.")
    if target.is_dir():
        target = dated_name(target, "dibs")
    elif target.exists() and (target.stat().st_size or not target.is_file()):
        raise Failure(f"{target} already exists: choose another name, or name a folder.")

    with using_database(data), plain_database_errors():
        if not current_revision():
            raise Failure("That database holds no Dibs data, so there is nothing to back up.")
        write_archive(settings().database_url, target)
    if keep:
        others = set(target.parent.glob("dibs-????-??-??T??????Z*.dump")) - {target}
        for old in sorted(others, key=lambda path: path.stem, reverse=True)[keep - 1 :]:
            old.unlink()
    click.echo(target)
