"""Where `dibs` starts. Hooks run after every tool call of an agent, so they skip even the import of click."""

import sys
from importlib import import_module

from app.cli.hooks.events import EVENTS
from app.core.platforms import IS_UNIX


def main() -> None:
    match sys.argv[1:]:
        case ["hook", client, "--url", url] if client in EVENTS and IS_UNIX:
            import_module("app.cli.hooks.respond").respond(client, url)
        case _:
            import_module("app.cli.entry").main(prog_name="dibs")


if __name__ == "__main__":
    main()
