"""The `dibs` command. A subcommand's module loads only when it runs, so that hooks start fast."""

import errno
from difflib import get_close_matches
from importlib import import_module

import click
from click.shell_completion import CompletionItem, shell_complete

from app.core.platforms import IS_UNIX

COMMANDS: dict[str, dict[str, tuple[str, str]]] = {
    "Run the server": {
        "up": ("app.local.up:up", "Start Dibs, with its own Postgres and Valkey."),
        "demo": ("app.local.demo.command:demo", "Start a throwaway board with agents at work."),
        "admin": ("app.admin.commands:admin", "Manage people, tokens and large imports, on the server."),
        "migrate": ("app.admin.commands:migrate", "Bring the database up to this release."),
        "backup": ("app.local.backup:backup", "Write everything to one file."),
        "restore": ("app.local.restore:restore", "Bring back a backup."),
    },
    "Connect agents": {
        "init": ("app.cli.init.command:init", "Set up this repository and its project."),
        "login": ("app.cli.login:login", "Sign in to a server."),
        "logout": ("app.cli.login:logout", "Forget the saved login."),
        "connect": ("app.cli.connect.command:connect", "Set up Claude Code, Codex, Gemini, Cursor or git."),
        "run": ("app.cli.runner.command:run", "Work through the queue with a command."),
        "land": ("app.cli.landing.command:land", "Land accepted patches on the trunk."),
        "doctor": ("app.cli.doctor:doctor", "Check the set-up, and name each fix."),
        "hook": ("app.cli.hooks.command:hook", "Handle a client's hook event."),
    },
    "Plan": {
        "add": ("app.cli.tasks:add", "Add a task."),
        "list": ("app.cli.tasks:list_", "List tasks."),
        "show": ("app.cli.show:show", "Show one task in full."),
        "diff": ("app.cli.patches.command:diff", "Print the diff of a task's patch."),
        "logs": ("app.cli.logs.command:logs", "Print what a task's agent said and did."),
        "download": ("app.cli.files.commands:download", "Save a file that is attached to a task."),
        "watch": ("app.cli.watch:watch", "Print events as they happen."),
    },
    "Work on a task": {
        "start": ("app.cli.loop:start", "Claim a task under a lease."),
        "progress": ("app.cli.loop:progress", "Renew the lease, with or without a note."),
        "ask": ("app.cli.loop:ask", "Ask a person a question."),
        "attach": ("app.cli.files.commands:attach", "Attach a file to a task."),
        "complete": ("app.cli.loop:complete", "Hand in the receipt."),
        "release": ("app.cli.loop:release", "Give the task back."),
    },
    "Settle the Inbox, as a person": {
        "inbox": ("app.cli.inbox:inbox", "Show what waits for a person."),
        "answer": ("app.cli.inbox:answer", "Answer a question."),
        "accept": ("app.cli.inbox:accept", "Accept a receipt."),
        "rework": ("app.cli.inbox:rework", "Send a receipt back with a note."),
        "send-back": ("app.cli.inbox:send_back", "Reopen a Done task with a note."),
    },
    "Watch over agents": {
        "runners": ("app.cli.agents:runners", "Show each runner, and what it is doing."),
        "pause": ("app.cli.agents:pause", "Let nothing start or land, as a person."),
        "resume": ("app.cli.agents:resume", "Lift a pause, as a person."),
        "stop": ("app.cli.agents:stop", "End a task's run, as a person."),
    },
    "More": {
        "call": ("app.cli.call:call", "Call any operation by name."),
        "completion": ("app.cli.entry:completion", "Print the completion script for a shell."),
        "import": ("app.cli.transfer:import_", "Import tasks from a file."),
        "export": ("app.cli.transfer:export", "Export the workspace."),
    },
}
_BY_NAME = {name: entry for section in COMMANDS.values() for name, entry in section.items()}
# They start, signal or lock out other processes.
UNIX_ONLY = (*COMMANDS["Run the server"], "connect", "run", "land", "hook")


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_BY_NAME)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _BY_NAME:
            return None
        if cmd_name in UNIX_ONLY and not IS_UNIX:
            raise click.ClickException(f"`dibs {cmd_name}` needs Linux or macOS: on Windows, run it in WSL 2.")
        module, _, attribute = _BY_NAME[cmd_name][0].partition(":")
        command: click.Command = getattr(import_module(module), attribute)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _BY_NAME and not ctx.resilient_parsing and (near := get_close_matches(args[0], _BY_NAME, 1)):
            ctx.fail(f"No such command {args[0]!r}. Did you mean {near[0]!r}?")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                where = f" that holds {error.filename}" if error.filename else ""
                raise click.ClickException(f"The disk{where} is full: free some space.") from error
            if error.filename is None:
                raise
            raise click.ClickException(f"Cannot use {error.filename}: {error.strerror}.") from error

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [name for name in _BY_NAME if name.startswith(incomplete)]
        commands = [CompletionItem(name, help=_BY_NAME[name][1]) for name in names]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _BY_NAME))
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), line) for name, (_, line) in section.items()])


@click.group("dibs", cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="dibs", message="dibs %(version)s")
def main() -> None:
    """A task board that AI agents and people share."""


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the completion script. Put this in your shell's start-up file: eval "$(dibs completion bash)" """
    shell_complete(main, {}, "dibs", "_DIBS_COMPLETE", f"{shell}_source")
