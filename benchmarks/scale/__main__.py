"""`python -m benchmarks.scale`: seed boards of each size on a real `dibs up`, time everything, and print the table."""

import re
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack
from multiprocessing.managers import BaseManager
from operator import methodcaller

import click

from benchmarks.scale import agents, commands, pages, planning
from benchmarks.scale.importing import importing
from benchmarks.scale.report import table
from benchmarks.scale.reviews import large_reviews
from benchmarks.scale.site import Site

SIZES = ("100", "1000", "10000", "100000")
WARM_UPS = 6  # Postgres may settle on one plan for a statement at its sixth use.
REPEATS = 15
COMMAND_REPEATS = 3
PATIENCE = 15
"""Seconds after which a slow story is repeated no further."""


class Apart(BaseManager):
    Site: Callable[[int], Site]


Apart.register("Site", Site)


@click.command()
@click.option("--size", "sizes", type=click.Choice(SIZES), multiple=True, help="Only this size. Repeat for more.")
@click.option("--only", default="", metavar="PATTERN", help="Only the stories whose names match, such as `listing`.")
def main(sizes: tuple[str, ...], only: str) -> None:
    """Time every operation, page and client command on boards of growing size."""
    sites = {}
    with ExitStack() as stack:
        for size in sorted(map(int, sizes or SIZES)):
            click.echo(f"Seeding {size:,} tasks.", err=True)
            largest = sites[size] = stack.enter_context(Apart()).Site(size)
            stack.callback(largest.close)
        click.echo("Timing.", err=True)
        _tell_stories(sites.values(), only)
        if re.search(only, importing.__name__):
            largest.run(importing)
        click.echo(table({size: site.watch() for size, site in sites.items()}))
        if not only and (missed := largest.missed()):
            raise click.ClickException(f"Add a case for: {', '.join(missed)}.")


def _tell_stories(sites: Collection[Site], only: str) -> None:
    shown = [*pages.STORIES, large_reviews]
    for stories, doors in ((agents.STORIES + planning.STORIES, ("REST", "MCP")), (shown, ("REST",))):
        for story in [story for story in stories if re.search(only, story.__name__)]:
            _in_turns(sites, methodcaller("tell", story, None), WARM_UPS)
            for door in doors:
                _in_turns(sites, methodcaller("tell", story, door), REPEATS)
    for command in [*commands.STORIES, commands.exporting]:
        if re.search(only, command.__name__):
            _in_turns(sites, methodcaller("run", command), 1 if command is commands.exporting else COMMAND_REPEATS)


def _in_turns(sites: Collection[Site], story: Callable[[Site], None], times: int) -> None:
    """Interleaved, so that a slow minute costs each size alike."""
    began = time.monotonic()
    for told in range(1, times + 1):
        for site in sites:
            story(site)
        if told >= COMMAND_REPEATS and time.monotonic() - began > PATIENCE:
            return


if __name__ == "__main__":
    main()
