"""`dibs up`."""

from pathlib import Path

import click

from app.local.banner import banner
from app.local.folder import DataFolder
from app.local.instance import running_instance, until_stopped
from app.local.reach import data_option


@click.command()
@data_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=7420,
    envvar="DIBS_PORT",
    metavar="N",
    help="The port; 0 picks a free one.  [default: 7420]",
)
@click.option("--host", default="127.0.0.1", show_default=True, metavar="H", help="The address to listen on.")
@click.option("--url", metavar="PUBLIC_URL", help="Where others reach this server, such as https://dibs.example.com.")
def up(data: Path | None, port: int, host: str, url: str | None) -> None:
    """Start Dibs, with its own Postgres and Valkey unless DATABASE_URL and REDIS_URL name others."""
    with until_stopped(), running_instance(DataFolder.at(data), host or "127.0.0.1", port, url) as instance:
        click.echo(banner(instance, host))
        instance.supervise()
