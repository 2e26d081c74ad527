"""The `dibs` command. A subcommand's module loads only when it runs, so that hooks start fast."""

from importlib import import_module

import click

COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Run the server": {
        "up": ("app.local.up:up", "Start Dibs, with its own Postgres and Valkey."),
        "demo": ("app.local.demo.command:demo", "Start a throwaway board with agents at work."),
        "admin": ("app.admin.commands:admin", "Add people and make tokens, on the server."),
        "migrate": ("app.admin.commands:migrate", "Bring the database up to this release."),
        "backup": ("app.local.backup:backup", "Write everything to one file."),
        "restore": ("app.local.backup:restore", "Bring back a backup."),
    },
    "Move tasks in and out": {
        "import": ("app.cli.transfer:import_", "Import tasks from a file."),
        "export": ("app.cli.transfer:export", "Export the workspace."),
    },
}
_BY_NAME = {name: entry for section in COMMANDS.values() for name, entry in section.items()}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_BY_NAME)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _BY_NAME:
            return None
        module, _, attribute = _BY_NAME[cmd_name][0].partition(":")
        command: click.Command = getattr(import_module(module), attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _BY_NAME))
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), line) for name, (_, line) in section.items()])


@click.group("dibs", cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dibs", message="dibs %(version)s")
def main() -> None:
    """A task board that AI agents and people share."""
