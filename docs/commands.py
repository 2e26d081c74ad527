"""The reference of the command line, from the commands' own declarations."""

import re

import click

from app.cli import failures
from app.cli.entry import COMMANDS, main

# The default data folder is under the home of whoever writes the page.
_DEFAULT_PATH = re.compile(r"\s*\[default: /[^]]*\]")


def commands() -> str:
    root = click.Context(main, info_name="dibs")
    lines = []
    for title, names in COMMANDS.items():
        lines += [f"## {title}", ""]
        for name in names:
            lines += _command(root, name)
    return "\n".join([*lines, *_exit_codes(), ""])


def _command(parent: click.Context, name: str) -> list[str]:
    assert isinstance(parent.command, click.Group)
    command = parent.command.get_command(parent, name)
    assert command is not None
    context = click.Context(command, parent=parent, info_name=name)
    usage = " ".join([context.command_path, *command.collect_usage_pieces(context)])
    options = [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]
    rows = [f"| `{_cell(flags)}` | {_cell(_DEFAULT_PATH.sub('', text))} |" for flags, text in filter(None, options)]
    lines = [f"### {context.command_path}", "", f"`{usage}`", "", " ".join((command.help or "").split()), ""]
    if rows:
        lines += ["| Option | Meaning |", "|---|---|", *rows, ""]
    if isinstance(command, click.Group):
        for subcommand in command.list_commands(context):
            lines += _command(context, subcommand)
    return lines


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def _exit_codes() -> list[str]:
    lines = ["## Exit codes", "", "| Code | Meaning | Refusals |", "|---|---|---|"]
    for code in failures.Exit:
        refusals = ", ".join(f"`{each}`" for each in failures._EXITS.get(code, ())) or "Any other"
        lines.append(f"| {code.value} | {code.name.replace('_', ' ').capitalize()} | {refusals} |")
    return lines
