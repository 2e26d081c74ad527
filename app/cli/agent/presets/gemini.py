"""Gemini CLI.

It takes no MCP server or hook from its command line. So each run gives it a home of its own, in which everything is a
link to the user's but the settings, which are theirs with Dibs added.
"""

import json
from pathlib import Path

from app.cli import private
from app.cli.agent.presets.base import HOOK_SECONDS, PROMPT, AnyCommand, Setting, hook_entry, without_option
from app.cli.connect.clients import known_clients
from app.cli.connect.json_settings import JsonSettings
from app.cli.runner.context import RunnerFault
from app.cli.streams.gemini import GeminiStream
from app.core.mcp_addresses import WORKING_TOOLS

_UNTRUSTED_FOLDER = 55
_POLICY = f'[[rule]]\nmcpName = "dibs"\ntoolName = {json.dumps(WORKING_TOOLS)}\ndecision = "allow"\npriority = 100\n'


class Gemini(AnyCommand):
    prompt = PROMPT

    def translator(self) -> GeminiStream:
        return GeminiStream()

    def variables(self, setting: Setting) -> dict[str, str]:
        users, home = known_clients()["gemini"].folder.absolute(), setting.files / "home"
        private.replace(home / ".gemini" / "settings.json", _settings(users / "settings.json", setting))
        for name in ("tmp", "history"):  # Conversations are kept there, and must outlast the run.
            (users / name).mkdir(parents=True, exist_ok=True)
        for path in [*users.iterdir(), users.parent / ".agents", users.parent / ".env"]:
            if path.exists() and not (link := home / path.relative_to(users.parent)).exists():
                link.symlink_to(path)
        return {"GEMINI_CLI_HOME": str(home)}

    def argv(self, setting: Setting) -> list[str]:
        private.replace(policy := setting.files / "dibs.toml", _POLICY)
        # Naming any policy turns off the user's own folder of them, unless that is named too.
        has_own_choice = any(each.partition("=")[0] == "--policy" for each in self.given)
        users = known_clients()["gemini"].folder / "policies"
        return [
            *(self.program, *without_option(self.given, "-o", "--output-format"), "--output-format", "stream-json"),
            *(("--resume", setting.conversation) if setting.conversation else ()),
            *(() if has_own_choice or not users.exists() else ("--policy", str(users))),
            *("--policy", str(policy)),
        ]

    def raise_if_runner_is_at_fault(self, exit_code: int | None) -> None:
        if exit_code == _UNTRUSTED_FOLDER:
            raise RunnerFault(
                "Gemini CLI does not trust this folder. Start `gemini` here once and trust it, "
                "or add --skip-trust after `gemini`."
            )


def _settings(users: Path, setting: Setting) -> str:
    try:
        settings = JsonSettings(users.read_text(encoding="utf-8") if users.exists() else "")
        settings.put(("mcpServers", "dibs"), setting.mcp_server)
        for event in ("AfterTool", "AfterAgent"):
            settings.put(("hooks", event, len(settings.get(("hooks", event), []))), hook_entry(HOOK_SECONDS * 1000))
    except ValueError as error:
        raise RunnerFault(f"Gemini CLI's settings in {users} cannot be read: {error}.") from error
    return settings.text
