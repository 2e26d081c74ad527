"""What client commands print: JSON for scripts, aligned text for people."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from app.cli.failures import WANTS_JSON, Json
from app.cli.terminal import printable, printable_json

F = TypeVar("F", bound=Callable[..., Any])


def json_option(command: F) -> F:
    def remember(context: click.Context, _: click.Parameter, value: bool) -> None:
        context.meta[WANTS_JSON] = value

    return click.option("--json", is_flag=True, expose_value=False, callback=remember, help="Print the reply as JSON.")(
        command
    )


def report(reply: Json, text: str) -> None:
    """Print the reply itself under --json, and the text otherwise."""
    if click.get_current_context().meta.get(WANTS_JSON):
        click.echo(printable_json(reply))
    elif text:
        click.echo(printable(text))
