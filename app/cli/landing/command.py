"""`dibs land`."""

from pathlib import Path

import click

from app.cli.landing.context import LanderContext
from app.cli.processes.stop_signals import stop_on_signals
from app.cli.pull_requests.lander import lander_for
from app.cli.runner.config import FILE, config_options
from app.cli.runner.merge_watch import MergeWatch
from app.cli.runner.registration import Registration
from app.cli.runner.repository import Repository
from app.cli.runner.secrets import redactor_of
from app.cli.server import Server
from app.cli.terminal import printable


@click.command()
@click.option("--drain", is_flag=True, help="Exit when no patch waits to land, instead of waiting for more.")
@click.option(
    "--time-limit",
    "minutes",
    type=click.FloatRange(0, min_open=True),
    default=60,
    metavar="MINUTES",
    help="Stop a check after this long.  [default: 60]",
)
@click.option("--ttl", type=click.IntRange(1, 3600), metavar="SECONDS", help="The length of the trunk's lease.")
@config_options
def land(drain: bool, minutes: float, ttl: int | None, **flags: tuple[str, ...]) -> None:
    """Land this repository's accepted patches on its trunk, and run no agent.

    The options from --trunk on override the keys of the same names in dibs.toml.
    """
    if (repository := Repository.around(Path.cwd(), flags)) is None:
        raise click.ClickException("This is not a git repository. Run `dibs land` in the checkout that has the trunk.")
    if repository.config.land == "off":
        raise click.ClickException(
            f'Landing is off. Set land = "local", "push" or "pull-request" in {FILE}, or give --land.'
        )
    click.echo(printable("\n".join(repository.config.describe())), err=True)
    registration = Registration(Server.configured(), repository, "dibs land", 0, {})
    lander = lander_for(LanderContext.of(repository, registration, redactor_of(repository), minutes), ttl)
    registration.call("/runners/report", {})  # A server or token that does not work is said at once.
    try:
        stop_on_signals(lander.context.stopping, registration)
        with MergeWatch(repository, registration).watching(), registration.reporting(), lander.landing():
            while not drain:
                lander.wait_for_progress()
            lander.drain()
        click.echo("No patch is ready to land.", err=True)
    except KeyboardInterrupt:
        click.echo("Stopping. Patches that have not landed stay in line.", err=True)
