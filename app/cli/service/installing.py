"""`dibs run --install` and `--uninstall`."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click
from click.core import ParameterSource

from app.cli.own_path import own_path
from app.cli.runner.identity import folder_name
from app.cli.server import Server
from app.cli.service.managers import Service, find_manager
from app.cli.service.variables import kept_variables
from app.cli.terminal import printable

F = TypeVar("F", bound=Callable[..., object])

PREFIX = "dibs-run-"


def service_options(command: F) -> F:
    command = click.option(
        "--uninstall",
        is_flag=True,
        is_eager=True,
        expose_value=False,
        callback=_uninstall,
        help="Stop and remove the services that were installed from this folder.",
    )(command)
    return click.option("--install", is_flag=True, help="Set this runner up as a service that keeps running.")(command)


def install_service(name: str, server: Server) -> None:
    """The service runs the current command line, less `--install`."""
    context = click.get_current_context()
    if ending := next((flag for flag in ("once", "drain") if context.params[flag]), None):
        raise click.UsageError(f"A service keeps running, so --install cannot go with --{ending}.")
    kept = kept_variables() | {"DIBS_URL": server.url} | ({"DIBS_TOKEN": server.token} if server.token else {})
    service = Service(PREFIX + name, [own_path(), "run", *_arguments(context)], Path.cwd(), kept)
    manager = find_manager()
    is_new = service.name not in manager.installed(service.name)
    try:
        said = manager.install(service)
    except click.ClickException:
        if is_new:
            manager.remove(service.name)
        raise
    variables = f"It has these variables, as they are now: {', '.join(sorted(kept))}."
    undo = "To remove it, run `dibs run --uninstall` in this folder."
    click.echo(printable("\n".join([f"Installed and started {service.name}.", variables, *said, undo])))


def _uninstall(context: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if not is_asked or context.resilient_parsing:
        return
    manager = find_manager()
    if not (names := manager.installed(f"{PREFIX}{folder_name()}-")):
        raise click.ClickException("No runner was installed from this folder. Run this where you ran --install.")
    for name in names:
        manager.remove(name)
        click.echo(f"Stopped and removed {name}.")
    context.exit()


def _arguments(context: click.Context) -> list[str]:
    words = []
    for option in context.command.params:
        is_given = context.get_parameter_source(str(option.name)) is ParameterSource.COMMANDLINE
        if isinstance(option, click.Option) and is_given and option.name != "install":
            flag, value = option.opts[0], context.params[str(option.name)]
            words += (
                [flag] if option.is_flag else [f"{flag}={each}" for each in (value if option.multiple else [value])]
            )
    return [*words, "--", *context.params["command"]]
