"""Keeping the children running, and pausing the web server and the worker while a restore swaps the database."""

import fcntl
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

import click

from app.local.child import Child
from app.local.failure import Failure
from app.local.folder import DataFolder
from app.local.locks import is_locked, open_lock, wait_until

LONGEST_DELAY = 30


def supervise(folder: DataFolder, stores: Sequence[Child], web: Child) -> NoReturn:
    """Start again any child that dies: at once, then ever more slowly if it keeps dying."""
    pause = folder.subfolder("run") / "pause"
    restarted: dict[str, tuple[float, float]] = {}
    while True:
        if is_locked(pause):
            web.stop()
            wait_until(lambda: not is_locked(pause), float("inf"))
            _spawn(web)
        for child in (*stores, web):
            last, delay = restarted.get(child.name, (float("-inf"), 0))
            since = time.monotonic() - last
            if child.pid is None and since >= delay:
                click.echo(f"{child.name} stopped; starting it again.", err=True)
                _spawn(child)
                delay = 1 if since > 2 * LONGEST_DELAY else min(2 * delay, LONGEST_DELAY)
                restarted[child.name] = (time.monotonic(), delay)
        time.sleep(0.2)


def stop_together(children: Sequence[Child]) -> None:
    for child in children:
        child.ask_to_stop()
    for child in children:
        child.stop()


def _spawn(child: Child) -> None:
    try:
        child.spawn()
    except (Failure, OSError) as error:  # A full disk, say: the others keep serving, and we try again.
        click.echo(f"{child.name} could not start: {error}", err=True)


@contextmanager
def paused(folder: DataFolder) -> Iterator[None]:
    """Have a running `dibs up` stop its web server and worker. Requests wait on its port meanwhile."""
    with open_lock(folder.subfolder("run") / "pause") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not wait_until(lambda: not is_locked(folder.pid_file("web")), 60):
            raise Failure("The running Dibs did not pause, so nothing was changed: stop it and try again.")
        yield
