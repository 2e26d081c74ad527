"""One board size on a `dibs up` of its own, so that a small board's time owes nothing to a large one's tables."""

import gc
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from app.local.reach import using_database
from app.server import create_app
from benchmarks.scale import commands, coverage
from benchmarks.scale.report import Stopwatch
from benchmarks.scale.seed import add_neighbours, seeded, vacuum
from benchmarks.scale.visit import Send, Visit, arrive
from benchmarks.stack import dibs_up


class Site:
    """It sets scenes through the database that this process points at, so each needs a process to itself."""

    def __init__(self, size: int) -> None:
        self._watch = Stopwatch()
        with ExitStack() as stack:
            self._home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            # The one webhook points back at this server.
            server = stack.enter_context(dibs_up(self._home / "data", DIBS_OUTBOUND_ALLOW="127.0.0.1"))
            stack.enter_context(using_database(server.data))
            self._app = create_app()
            gc.freeze()
            add_neighbours()
            board = seeded(size)
            vacuum()
            self._visit = arrive(board, server.url, _over_http(server.url), self._watch)
            self._stack = stack.pop_all()

    def tell(self, story: Callable[[Visit], None], door: str | None) -> None:
        """With no door, it is a rehearsal and is not timed."""
        story(self._visit.through(door) if door else replace(self._visit, measure=Stopwatch()))

    def run(self, story: Callable[[commands.Shell], None]) -> None:
        story(commands.Shell(self._visit, self._home))

    def watch(self) -> Stopwatch:
        return self._watch

    def missed(self) -> list[str]:
        reached = self._visit.reached
        operations, pages = coverage.missed_operations(reached), coverage.missed_pages(self._app, reached)
        return operations + pages + coverage.missed_commands(reached)

    def close(self) -> None:
        self._stack.close()


def _over_http(url: str) -> Send:
    connection, used = HTTPConnection(urlsplit(url).netloc), time.monotonic()

    def send(method: str, path: str, headers: dict[str, str], body: bytes | None) -> tuple[int, bytes]:
        nonlocal used
        if time.monotonic() - used > 1:  # The server may be about to hang up on an idle connection.
            connection.close()
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        text, used = response.read(), time.monotonic()
        return response.status, text

    return send
