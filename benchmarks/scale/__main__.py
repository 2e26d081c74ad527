"""`python -m benchmarks.scale`: seed boards of each size on a real `dibs up`, time everything, and print the table."""

import gc
import re
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import click

from app.local.reach import environment, reach
from app.server import create_app
from benchmarks.scale import agents, commands, coverage, pages, planning
from benchmarks.scale.importing import importing
from benchmarks.scale.report import Stopwatch, table
from benchmarks.scale.seed import add_neighbours, seeded, settle
from benchmarks.scale.visit import Send, Visit, arrive
from benchmarks.stack import dibs_up

SIZES = ("100", "1000", "10000", "100000")
WARM_UPS = 6  # Postgres may settle on one plan for a statement at its sixth use.
REPEATS = 9
COMMAND_REPEATS = 3
PATIENCE = 1.0
"""Seconds after which a slow story is repeated no further."""


@click.command()
@click.option("--size", "sizes", type=click.Choice(SIZES), multiple=True, help="Only this size. Repeat for more.")
@click.option("--only", default="", metavar="PATTERN", help="Only the stories whose names match, such as `listing`.")
@click.option("--data", type=click.Path(path_type=Path), help="Keep the seeded boards here, and use them again.")
def main(sizes: tuple[str, ...], only: str, data: Path | None) -> None:
    """Time every operation, page and client command on boards of growing size."""
    watches = {size: Stopwatch() for size in sorted(map(int, sizes or SIZES))}
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        # The one webhook points back at this server. A shell's own database must never be seeded.
        own = {"DIBS_OUTBOUND_ALLOW": "127.0.0.1", "DATABASE_URL": "", "REDIS_URL": "", "PYTHONDONTWRITEBYTECODE": ""}
        stack.enter_context(environment(own))
        server = stack.enter_context(dibs_up(data or home / "data"))
        stack.enter_context(reach(server.data))
        site = create_app()
        gc.freeze()
        add_neighbours()
        # Each size is timed before the next is seeded, so a small board's time owes nothing to a large one's tables.
        for size, watch in watches.items():
            click.echo(f"Seeding {size:,} tasks.", err=True)
            board = seeded(size)
            settle()
            click.echo("Timing.", err=True)
            v = arrive(board, server.url, _over_http(server.url), watch)
            _tell_stories(v, home, only)
        if re.search(only, importing.__name__):
            importing(commands.Shell(replace(v, send=_over_http(server.url)), home))
    click.echo(table(watches))
    missed = coverage.missed_operations(v.reached) + coverage.missed_pages(site, v.reached)
    if (missed := missed + coverage.missed_commands(v.reached)) and not only:
        raise click.ClickException(f"Add a case for: {', '.join(missed)}.")


def _tell_stories(v: Visit, home: Path, only: str) -> None:
    for stories, doors in ((agents.STORIES + planning.STORIES, ("REST", "MCP")), (pages.STORIES, ("REST",))):
        for story in [story for story in stories if re.search(only, story.__name__)]:
            _repeat(partial(story, replace(v, measure=Stopwatch())), WARM_UPS)
            for door in doors:
                _repeat(partial(story, v.through(door)), REPEATS)
    for command in [*commands.STORIES, commands.exporting]:
        if re.search(only, command.__name__):
            _repeat(partial(command, commands.Shell(v, home)), 1 if command is commands.exporting else COMMAND_REPEATS)


def _repeat(story: Callable[[], None], times: int) -> None:
    began = time.monotonic()
    for told in range(1, times + 1):
        story()
        if told >= COMMAND_REPEATS and time.monotonic() - began > PATIENCE * times / COMMAND_REPEATS:
            return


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


if __name__ == "__main__":
    main()
