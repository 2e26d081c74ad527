"""How each kind of command is started. Task text goes to standard input alone."""

from pathlib import Path

from app.cli.agent.presets.acp import Acp
from app.cli.agent.presets.base import AnyCommand
from app.cli.agent.presets.claude import Claude
from app.cli.agent.presets.codex import Codex
from app.cli.agent.presets.gemini import Gemini
from app.cli.runner.context import AgentOptions

_BY_NAME: dict[str, type[AnyCommand]] = {"claude": Claude, "codex": Codex, "gemini": Gemini}


def preset_for(command: list[str], options: AgentOptions) -> AnyCommand:
    return (Acp if options.acp else _BY_NAME.get(Path(command[0]).name, AnyCommand))(command)
