"""Postgres and Valkey together on one data folder, for commands, tests and benchmarks that need no web server."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from app.local.child import Child
from app.local.folder import DataFolder
from app.local.postgres import database_url, postgres
from app.local.valkey import redis_url, valkey


@dataclass(frozen=True)
class Services:
    """The addresses stay the same when a server is killed and started again."""

    database_url: str
    redis_url: str
    postgres: Child
    valkey: Child


@contextmanager
def running_services(data: Path) -> Iterator[Services]:
    folder = DataFolder.at(data)
    with folder.locked(), ExitStack() as running:
        services = Services(database_url(folder), redis_url(folder), postgres(folder), valkey(folder))
        for child in (services.postgres, services.valkey):
            running.callback(child.stop)
            child.start()
        yield services
