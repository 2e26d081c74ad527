"""Codex."""

import json
import os
import signal
import subprocess
from argparse import ArgumentParser
from contextlib import suppress
from functools import cache
from pathlib import Path
from threading import Timer

from app.cli.agent.presets.base import HOOK_COMMAND, HOOK_SECONDS, PROMPT, AnyCommand, Setting
from app.cli.git import ask_git, environment_without_dibs
from app.cli.streams.codex import CodexStream
from app.core.mcp_addresses import WORKING_TOOLS

_SECONDS_TO_LIST_HOOKS = 10
_HOOK = f'{{type="command",command={json.dumps(HOOK_COMMAND, ensure_ascii=False)},timeout={HOOK_SECONDS}}}'
_HOOK_OPTIONS = [f"--config=hooks.{event}=[{{hooks=[{_HOOK}]}}]" for event in ("PostToolUse", "Stop")]


class Codex(AnyCommand):
    prompt = PROMPT

    def translator(self) -> CodexStream:
        return CodexStream()

    def variables(self, setting: Setting) -> dict[str, str]:
        return {"DIBS_MCP_TOKEN": setting.run.runner.endpoint.token}

    def argv(self, setting: Setting) -> list[str]:
        given = [each for each in (self.given[1:] if self.given[:1] == ["exec"] else self.given) if each != "--json"]
        if not (hooks := _trusted_hooks(self.program)):
            setting.run.say("cannot be steered: this Codex took no hook, so comments wait for its report_progress")
        return [
            *(self.program, "exec", "--json", *_server_options(setting), *hooks, *_git_folder(given, setting.folder)),
            *given,
            *(("resume", setting.conversation, "-") if setting.conversation else ()),
        ]


def _server_options(setting: Setting) -> list[str]:
    # Unless it is required, Codex begins without a server that is slow to answer.
    options = {"url": setting.run.runner.endpoint.url, "required": True, "bearer_token_env_var": "DIBS_MCP_TOKEN"}
    options |= {f"tools.{tool}.approval_mode": "approve" for tool in WORKING_TOOLS}
    return [f"--config=mcp_servers.dibs.{name}={json.dumps(value)}" for name, value in options.items()]


def _git_folder(given: list[str], folder: Path) -> list[str]:
    """Codex keeps a worktree's own part of .git read-only unless that is named too, and only the runner knows it."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--add-dir", action="append", default=[], type=Path)
    opened = [(folder / each).resolve() for each in parser.parse_known_args(given)[0].add_dir]
    own = ask_git(folder, "rev-parse", "--absolute-git-dir") if opened else None
    return [f"--add-dir={own}"] if own and Path(own).parents[1] in opened else []


@cache
def _trusted_hooks(program: str) -> list[str]:
    """Options that add the runner's own hooks and trust them, and no others, for one process.

    Codex trusts a hook by a hash of it, which only Codex can give.
    """
    with suppress(OSError, ValueError, LookupError, TypeError):
        listed = json.loads(_list_hooks(program))["result"]["data"][0]["hooks"]
        own = [hook for hook in listed if hook["source"] == "sessionFlags" and hook["command"] == HOOK_COMMAND]
        state = ",".join(
            f"{json.dumps(hook['key'])}={{trusted_hash={json.dumps(hook['currentHash'])}}}" for hook in own
        )
        return [*_HOOK_OPTIONS, f"--config=hooks.state={{{state}}}"] if own else []
    return []


def _list_hooks(program: str) -> bytes:
    calls = [("initialize", {"clientInfo": {"name": "dibs", "version": "1"}}), ("hooks/list", {})]
    with subprocess.Popen(
        [program, *_HOOK_OPTIONS, "app-server"],
        env=environment_without_dibs(),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as codex:
        assert codex.stdin and codex.stdout
        # The whole group, since npm's `codex` is a wrapper.
        (timer := Timer(_SECONDS_TO_LIST_HOOKS, os.killpg, [codex.pid, signal.SIGKILL])).start()
        try:
            for number, (method, params) in enumerate(calls):
                codex.stdin.write(json.dumps({"id": number, "method": method, "params": params}).encode() + b"\n")
                codex.stdin.flush()
                reply = next((line for line in codex.stdout if dict(json.loads(line)).get("id") == number), b"")
            return reply
        finally:
            timer.cancel()
            os.killpg(codex.pid, signal.SIGTERM)
