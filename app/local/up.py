"""`dibs up`."""

import os
from functools import partial
from pathlib import Path
from typing import NoReturn

import click

from app.local import tailscale
from app.local.banner import banner, tailnet_banner
from app.local.failure import Failure
from app.local.folder import DataFolder
from app.local.instance import running_instance, until_stopped
from app.local.reach import data_option, environment
from app.local.web_server import PAIRING_VARIABLE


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
@click.option(
    "--tailscale/--no-tailscale",
    "use_tailscale",
    default=None,
    help="Serve Dibs on your tailnet, and show a QR code that pairs a phone. The choice is remembered.",
)
def up(data: Path | None, port: int, host: str, url: str | None, use_tailscale: bool | None) -> None:
    """Start Dibs, with its own Postgres and Valkey unless DATABASE_URL and REDIS_URL name others."""
    folder, host = DataFolder.at(data), host or "127.0.0.1"
    if use_tailscale and url:
        raise click.UsageError("--tailscale finds the address itself: leave out --url.")
    with until_stopped():
        if use_tailscale is not False and not url and (use_tailscale or tailscale.remembered(folder)):
            _up_on_tailnet(folder, host, port, asked=bool(use_tailscale))
        leave_tailnet = partial(_leave_tailnet, folder) if use_tailscale is False else None
        with running_instance(folder, host, port, url, leave_tailnet) as instance:
            click.echo(banner(instance, host))
            instance.supervise()


def _up_on_tailnet(folder: DataFolder, host: str, port: int, *, asked: bool) -> NoReturn:
    """When the choice is only remembered, trouble with Tailscale does not keep agents here from their board."""
    if host not in tailscale.REACHABLE_HOSTS:
        raise Failure(f"Tailscale reaches Dibs at {tailscale.PROXY}: leave out --host, or add --no-tailscale.")
    earlier = None if asked else tailscale.remembered(folder)
    problems: list[str] = []

    def tolerate(failure: Failure) -> tailscale.Choice:
        if earlier is None:
            raise failure
        problems.append(failure.message)
        return earlier

    def serve(bound_port: int) -> None:
        try:
            if not problems:
                tailscale.serve(folder, name, bound_port)
        except Failure as failure:
            tolerate(failure)

    try:
        name = tailscale.machine_name()
    except Failure as failure:
        name = tolerate(failure).name  # Tailscale serves it again by itself when it is back.
    proxies = f"{os.environ.get('DIBS_TRUSTED_PROXIES', '')} {tailscale.PROXY}".strip()
    with (
        environment({"DIBS_TRUSTED_PROXIES": proxies, PAIRING_VARIABLE: "1" if asked else ""}),
        running_instance(folder, host, port, f"https://{name}", serve) as instance,
    ):
        click.echo(tailnet_banner(instance, problems))
        instance.supervise()


def _leave_tailnet(folder: DataFolder, _port: int) -> None:
    try:
        tailscale.stop_serving(folder)
    except Failure as failure:
        click.echo(f"To stop serving Dibs, run `tailscale serve --https=443 off`. {failure.message}", err=True)
