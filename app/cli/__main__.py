"""Where `dibs` starts. Hooks run after every tool call of an agent, so they skip even the import of click."""

import sys
from importlib import import_module
from io import TextIOWrapper

from app.cli.hooks.events import EVENTS
from app.core.platforms import IS_UNIX


def main() -> None:
    match sys.argv[1:]:
        case ["hook", client, "--url", url] if client in EVENTS and IS_UNIX:
            import_module("app.cli.hooks.respond").respond(client, url)
        case _:
            _print_as_utf8()
            # On Windows, click would replace `$NAME`, `~` and `*` even inside a quoted title.
            import_module("app.cli.entry").main(prog_name="dibs", windows_expand_args=False)


def _print_as_utf8() -> None:
    """On Windows a pipe or a file gets the local code page, in which most of a board's text cannot be written."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=stream.errors)


if __name__ == "__main__":
    main()
