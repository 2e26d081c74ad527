"""What a command is given: its input, its environment and, for a known client, its arguments.

Task text goes to standard input alone. A preset lets the client use Dibs's loop unasked, and nothing else.
"""

import json
import os
from argparse import ArgumentParser
from pathlib import Path

from app.cli import private
from app.cli.failures import Json
from app.cli.git import ask_git
from app.cli.runner.process import Launch
from app.cli.runner.relay import Endpoint
from app.core.mcp_addresses import WORKING_TOOLS

PROMPT = """\
Do the Dibs task below. It is already started for you and its lease is kept, so do not call start_task.
Read its briefing first. If it names a branch, commit your work there, if you are allowed to.
If it has failedCheck, mend what that shows. If it has missingCode, that code is not in your worktree.
Finish by calling complete_task with the leaseToken and an honest receipt.
If only a person can decide something, call request_input and end your turn: you will be run again with the answer.
If you cannot do it, call release_task with a note.

"""
_LAST_MESSAGE = "last-message"


def last_message(folder: Path) -> str | None:
    """Of a client whose output is its whole transcript."""
    file = folder / _LAST_MESSAGE
    return file.read_text(errors="replace") if file.exists() else None


def prepare(command: list[str], url: str, endpoint: Endpoint, handover: Json, folder: Path, place: Path) -> Launch:
    """`folder` is private, and lasts as long as the command. `place` is where the command will work."""
    config, stdin = folder / "mcp.json", folder / "task"
    server = {"type": "http", "url": endpoint.url, "headers": {"Authorization": f"Bearer {endpoint.token}"}}
    private.write(config, {"mcpServers": {"dibs": server}})
    env = {
        **os.environ,
        "DIBS_URL": url,
        "DIBS_TASK_ID": handover["task"]["id"],
        "DIBS_RUN_ID": str(handover["runId"]),
        "DIBS_LEASE_TOKEN": handover["leaseToken"],
        "DIBS_MCP_CONFIG": str(config),
    }
    program, *given = command
    prompt = PROMPT
    match Path(program).name:
        case "claude":
            allowed = ",".join(f"mcp__dibs__{tool}" for tool in WORKING_TOOLS)
            given = ["-p", *given, "--mcp-config", str(config), "--strict-mcp-config", "--allowedTools", allowed]
        case "codex":
            env["DIBS_MCP_TOKEN"] = endpoint.token
            given = given[1:] if given[:1] == ["exec"] else given
            given = ["exec", *_codex_options(endpoint), *_codex_files(given, folder, place), *given]
        case "gemini":
            # It takes no MCP server from the command line, so it uses the one from `dibs connect gemini`.
            given = [*given, "--allowed-tools", ",".join(f"mcp_dibs_{tool}" for tool in WORKING_TOOLS)]
        case _:
            prompt = ""
    private.replace(stdin, prompt + json.dumps(handover, indent=2, ensure_ascii=False) + "\n")
    return Launch([program, *given], env, stdin, folder)


def _codex_options(endpoint: Endpoint) -> list[str]:
    # Unless it is required, Codex begins without a server that is slow to answer.
    options = {"url": endpoint.url, "required": True, "bearer_token_env_var": "DIBS_MCP_TOKEN"}
    options |= {f"tools.{tool}.approval_mode": "approve" for tool in WORKING_TOOLS}
    return [f"--config=mcp_servers.dibs.{name}={json.dumps(value)}" for name, value in options.items()]


def _codex_files(given: list[str], folder: Path, place: Path) -> list[str]:
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--add-dir", action="append", default=[], type=Path)
    parser.add_argument("-o", "--output-last-message")
    chosen, _ = parser.parse_known_args(given)
    options = [] if chosen.output_last_message else [f"--output-last-message={folder / _LAST_MESSAGE}"]
    # Codex keeps a worktree's own part of .git read-only unless that is named too, and its name is not known before.
    if chosen.add_dir and (own := ask_git(place, "rev-parse", "--absolute-git-dir")):
        opened = [(place / each).resolve() for each in chosen.add_dir]
        options += [f"--add-dir={own}"] if Path(own).parents[1] in opened else []
    return options
