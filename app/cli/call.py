"""`dibs call`: any operation by name, found through the server's own OpenAPI document."""

import difflib
import json
import re
from typing import IO
from urllib.parse import quote

import click

from app.cli.failures import WANTS_JSON, Json
from app.cli.output import json_option, report
from app.cli.server import Server
from app.cli.terminal import printable_json, table


@click.command()
@click.argument("operation", required=False)
@click.argument("pairs", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--input", "file", type=click.File("rb"), help="Read arguments as a JSON object; `-` for input.")
@json_option
def call(operation: str | None, pairs: tuple[str, ...], file: IO[bytes] | None) -> None:
    """Call OPERATION and print its JSON reply. Without one, list the operations.

    Write a list or an object as JSON: dibs call update_task id=T-1 labels='["ui", "bug"]'
    """
    server = Server.configured()
    routes = {
        described["operationId"]: (method.upper(), path.removeprefix("/api/v1"), described["description"])
        for path, methods in server.call("GET", "/openapi.json")["paths"].items()
        for method, described in methods.items()
    }
    if operation is None:
        names = sorted(routes)
        report({"ok": True, "operations": names}, table([[name, routes[name][2]] for name in names]))
        return
    if (route := routes.get(operation.replace("-", "_"))) is None:
        nearest = difflib.get_close_matches(operation, routes, n=1, cutoff=0)[0]
        raise click.UsageError(f"There is no operation {operation}. Did you mean {nearest}?")
    click.get_current_context().meta[WANTS_JSON] = True
    arguments = _arguments(pairs, file)
    path = re.sub(r"{(\w+)}", lambda slot: _take(arguments, slot[1]), route[1])
    click.echo(printable_json(server.call(route[0], path, arguments), indent=2))


def _read_object(text: str | bytes, option: str) -> Json:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise click.BadParameter(f"it is not JSON: {error}.", param_hint=option) from error
    if not isinstance(value, dict):
        raise click.BadParameter("it must be one JSON object, in braces.", param_hint=option)
    return value


def _arguments(pairs: tuple[str, ...], file: IO[bytes] | None) -> Json:
    arguments = _read_object(file.read(), "--input") if file else {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if pair.startswith("{"):
            arguments |= _read_object(pair, "NAME=VALUE")
        elif equals:
            arguments[name] = value
        else:
            raise click.UsageError(f"Write {pair!r} as NAME=VALUE.")
    return arguments


def _take(arguments: Json, slot: str) -> str:
    name = next((name for name in arguments if name.replace("_", "").lower() == slot.lower()), None)
    if name is None or arguments[name] in (None, ""):
        raise click.UsageError(f"This operation needs {slot}=VALUE.")
    return quote(str(arguments.pop(name)), safe="")
