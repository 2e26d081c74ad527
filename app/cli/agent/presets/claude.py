"""Claude Code."""

from app.cli import private
from app.cli.agent.hook_server import PERMISSION
from app.cli.agent.presets.base import HOOK_SECONDS, PROMPT, AnyCommand, Setting, hook_entry, without_option
from app.cli.streams.claude import ClaudeStream
from app.core.mcp_addresses import WORKING_TOOLS

# The run's time limit ends the wait long before.
_SECONDS_TO_WAIT_FOR_A_PERSON = 14 * 24 * 3600


class Claude(AnyCommand):
    prompt = PROMPT
    can_ask = reports_cost = keeps_to_max_cost = reports_when_interrupted = True

    def translator(self) -> ClaudeStream:
        return ClaudeStream()

    def argv(self, setting: Setting) -> list[str]:
        max_cost = setting.run.runner.agent.max_cost
        return [
            *(self.program, "-p", *without_option(self.given, "--output-format")),
            *("--output-format", "stream-json", "--verbose", "--plugin-dir", _plugin(setting)),
            *(("--resume", setting.conversation) if setting.conversation else ()),
            *(("--max-budget-usd", f"{max_cost:f}") if max_cost else ()),
            *(("--add-dir", folder) if (folder := setting.handover.get("filesFolder")) else ()),
            *("--mcp-config", str(setting.mcp_config), "--strict-mcp-config"),
            *("--allowedTools", ",".join(f"mcp__dibs__{tool}" for tool in WORKING_TOOLS)),
        ]


def _plugin(setting: Setting) -> str:
    """Its hooks. A plugin adds to the user's settings, where `--settings` would replace one of theirs."""
    hooks = {event: [hook_entry(HOOK_SECONDS)] for event in ("PostToolUse", "PostToolUseFailure", "Stop")}
    if setting.run.runner.agent.ask:
        hooks[PERMISSION] = [hook_entry(_SECONDS_TO_WAIT_FOR_A_PERSON)]
    folder = setting.files / "plugin"
    private.write(folder / ".claude-plugin" / "plugin.json", {"name": "dibs-run"})
    private.write(folder / "hooks" / "hooks.json", {"hooks": hooks})
    return str(folder)
