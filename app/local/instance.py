"""The whole product on one data folder: Postgres, Valkey, the web server and the worker."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from types import FrameType
from typing import NoReturn

from app.local.child import Child
from app.local.folder import DataFolder
from app.local.postgres import postgres, postgres_environment
from app.local.programs import SOURCE_ROOT
from app.local.supervision import stop_together, supervise
from app.local.valkey import redis_url, valkey
from app.local.web_server import first_start, listen, web_server

# Many images turn the bytecode cache off, and every start would then compile every library anew.
NOT_FOR_CHILDREN = {"DIBS_TOKEN": "", "PYTHONDONTWRITEBYTECODE": ""}


@dataclass(frozen=True)
class Instance:
    folder: DataFolder
    port: int
    url: str
    link: str
    """A one-time link that signs the first owner in or, if `first`, creates their account."""
    first: bool
    stores: list[Child]
    """Postgres and Valkey, unless the environment names others."""
    web: Child
    """The parent of gunicorn and the worker."""
    pairing_code: str | None = None
    """Signs a phone in as the first owner."""

    def supervise(self) -> NoReturn:
        supervise(self.folder, self.stores, self.web)


@contextmanager
def running_instance(
    folder: DataFolder, host: str, port: int, url: str | None, on_listening: Callable[[int], None] | None = None
) -> Iterator[Instance]:
    """Yields once requests are served, and stops everything in reverse order on the way out.

    `on_listening` gets the port once both it and the folder are ours, before anything slow is started.
    """
    with folder.locked(), ExitStack() as running:
        Child("web", [], folder.pid_file("web"), SOURCE_ROOT, {}).stop()  # After a crash it may still have the port.
        listener = running.enter_context(listen(host, port))
        port = listener.getsockname()[1]
        if on_listening:
            on_listening(port)
        # In a user's shell DIBS_URL tells client commands where to go, which need not be here.
        address = {"DIBS_URL": url or "", "DIBS_PORT": str(port)}

        makers, ours = _stores(folder)
        stores: list[Child] = []
        running.callback(stop_together, stores)

        def start_stores() -> None:
            stores.extend(make(folder) for make in makers)
            for store in stores:
                store.start()

        ours |= address
        env = {name: value for name, value in {**os.environ, **ours, **NOT_FOR_CHILDREN}.items() if value}
        web = web_server(folder, listener, env)
        running.callback(web.stop)
        welcome = first_start(folder, web, start_stores)
        web.wait_ready()
        folder.keep_address(address)
        running.enter_context(folder.serving(ours))
        yield Instance(folder, port, stores=stores, web=web, **welcome)


@contextmanager
def until_stopped() -> Iterator[None]:
    """Ctrl-C, SIGTERM or a closed terminal ends the block quietly. More of them cannot cut the clean-up short."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # Unless under nohup.
        signals.append(signal.SIGHUP)

    def stop(_number: int, _frame: FrameType | None) -> None:
        for each in signals:
            signal.signal(each, signal.SIG_IGN)
        raise KeyboardInterrupt

    for each in signals:
        signal.signal(each, stop)
    with suppress(KeyboardInterrupt):
        yield


def _stores(folder: DataFolder) -> tuple[list[Callable[[DataFolder], Child]], dict[str, str]]:
    """What makes each server that the environment does not supply, and the addresses of both."""
    makers: list[Callable[[DataFolder], Child]] = []
    addresses = {name: os.environ.get(name, "") for name in ("DATABASE_URL", "REDIS_URL")}
    if not addresses["REDIS_URL"]:
        makers.append(valkey)
        addresses["REDIS_URL"] = redis_url(folder)
    if not addresses["DATABASE_URL"]:
        makers.append(postgres)
        addresses |= postgres_environment(folder)
    return makers, addresses
