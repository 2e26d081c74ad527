"""How a command finds the database: the environment's, a running `dibs up`'s, or one started for it."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import click

from app.local.failure import Failure
from app.local.folder import DataFolder, InUse
from app.local.postgres import cluster_path, postgres_environment
from app.local.services import running_services

data_option = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help=f"The data folder.  [default: {DataFolder.at(None).path}]",
)


@contextmanager
def using_database(data: Path | None) -> Iterator[None]:
    """Point DATABASE_URL and REDIS_URL, and the address that links carry, at the folder's instance."""
    folder, own = DataFolder.at(data), os.environ.get("DATABASE_URL")
    with ExitStack() as stack:
        if not own:
            stack.enter_context(environment(_find_or_start(folder, stack)))
        elif (served := folder.served()) and served["DATABASE_URL"] == own:
            stack.enter_context(environment(served))  # It knows the port, and may have started Valkey.
        yield


def require_data(data: Path | None) -> None:
    """For a command that has no use for the empty database that `using_database` would make."""
    folder = DataFolder.at(data)
    if not (os.environ.get("DATABASE_URL") or folder.served() or os.access(cluster_path(folder), os.F_OK)):
        raise Failure(f"There is no Dibs data that you can read in {folder.path}: name its folder with --data.")


@contextmanager
def environment(values: dict[str, str]) -> Iterator[None]:
    """Set these variables for a while; an empty value removes one."""
    before = {name: os.environ.get(name, "") for name in values}
    _set(values)
    try:
        yield
    finally:
        _set(before)


def only_settings(**own: str) -> AbstractContextManager[None]:
    """For a throwaway instance. The shell may name a real database or mail server, which it must never touch."""
    inherited = [name for name in os.environ if name.startswith("DIBS_") and name != "DIBS_CACHE"]
    return environment(dict.fromkeys([*inherited, "DATABASE_URL", "REDIS_URL"], "") | own)


def _set(values: dict[str, str]) -> None:
    for name, value in values.items():
        os.environ.pop(name, None)
        if value:
            os.environ[name] = value


def _find_or_start(folder: DataFolder, stack: ExitStack) -> dict[str, str]:
    if found := folder.served():
        return found
    folder.subfolder("run")  # Refuses someone else's folder, which would otherwise look empty.
    if not os.access(cluster_path(folder), os.F_OK):
        click.echo(f"Making a new, empty database in {folder.path}.", err=True)
    try:
        services = stack.enter_context(running_services(folder.path))
    except InUse:
        if found := folder.served():  # It was still starting.
            return found
        raise
    return {**folder.address, **postgres_environment(folder), "REDIS_URL": services.redis_url}
