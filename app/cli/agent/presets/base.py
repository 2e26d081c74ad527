"""What every command is given. A preset adds to it, and lets its client use Dibs's loop unasked, and nothing else."""

import json
import os
import shlex
from argparse import ArgumentParser
from pathlib import Path
from typing import NamedTuple

from app.cli import private
from app.cli.agent.hook import ADDRESS_VARIABLE
from app.cli.failures import Json
from app.cli.processes.process import Launch
from app.cli.runner.context import Run
from app.cli.streams.events import Translator
from app.core.dibs_launcher import python_module

PROMPT = """\
Do the Dibs task below. It is already started for you and its lease is kept, so do not call start_task.
Read its briefing first. If it names a branch, commit your work there, if you are allowed to.
If it has failedCheck, mend what that shows. If it has missingCode, that code is not in your worktree.
If it has conflicts, the trunk was merged in and left them marked in those files: resolve them and commit.
If it has files, each is on disk at its path.
Hand in a long report with attach_file, since a file that you leave in the worktree may be committed as code.
Finish by calling complete_task with the leaseToken and an honest receipt.
If only a person can decide something, call request_input and end your turn: you will be run again with the answer.
If you cannot do it, call release_task with a note.

"""
RESUMED_PROMPT = """\
This is a new run of the task that you worked on above. Its briefing says what has happened since.
The old leaseToken is dead: use the one below.

"""
HOOK_COMMAND = shlex.join(python_module("app.cli.agent.hook"))
HOOK_SECONDS = 30


class Setting(NamedTuple):
    run: Run
    handover: Json
    files: Path
    """A private folder, which lasts as long as the command."""
    folder: Path
    """Where the command will work."""
    hook_address: str | None
    conversation: str | None
    """The one to resume."""

    @property
    def mcp_config(self) -> Path:
        return self.files / "mcp.json"

    @property
    def mcp_server(self) -> Json:
        endpoint = self.run.runner.endpoint
        return {"type": "http", "url": endpoint.url, "headers": {"Authorization": f"Bearer {endpoint.token}"}}


class AnyCommand:
    prompt = ""
    can_ask = False
    reports_cost = False
    keeps_to_max_cost = False
    reports_when_interrupted = False

    def __init__(self, command: list[str]) -> None:
        self.program, *self.given = command

    def translator(self) -> Translator | None:
        return None

    def argv(self, setting: Setting) -> list[str]:
        return [self.program, *self.given]

    def variables(self, setting: Setting) -> dict[str, str]:
        return {}

    def raise_if_runner_is_at_fault(self, exit_code: int | None) -> None:
        """For a client that has a code for a fault in its set-up."""

    def launch(self, setting: Setting) -> Launch:
        private.write(setting.mcp_config, {"mcpServers": {"dibs": setting.mcp_server}})
        run, stdin = setting.run, setting.files / "task"
        env = {
            **os.environ,
            "DIBS_URL": run.runner.server.url,
            "DIBS_TASK_ID": run.task,
            "DIBS_RUN_ID": run.id,
            "DIBS_LEASE_TOKEN": run.token,
            "DIBS_MCP_CONFIG": str(setting.mcp_config),
            **({ADDRESS_VARIABLE: setting.hook_address} if setting.hook_address else {}),
            **self.variables(setting),
        }
        prompt = (RESUMED_PROMPT if setting.conversation else "") + self.prompt
        private.replace(stdin, prompt + json.dumps(setting.handover, indent=2, ensure_ascii=False) + "\n")
        return Launch(self.argv(setting), env, stdin, setting.files, self.reports_when_interrupted)


def hook_entry(timeout: int) -> Json:
    """In the layout that all three clients share."""
    return {"hooks": [{"type": "command", "command": HOOK_COMMAND, "timeout": timeout}]}


def without_option(given: list[str], *names: str) -> list[str]:
    """The arguments without this option and its value, which the runner must set itself."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(*names, nargs="?")
    return parser.parse_known_args(given)[1]
