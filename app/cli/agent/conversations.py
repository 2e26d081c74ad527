"""Remembering each task's conversation, so that a follow-up does not pay to read everything again."""

import hashlib
import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from app.cli import private
from app.cli.runner.context import Run
from app.cli.streams.events import Usage

# Claude Code and Gemini CLI delete their own side of it after this long.
KEPT_SECONDS = 30 * 24 * 3600
# The fields of a briefing that make a run the continuation of an earlier one.
_FOLLOW_UPS = ("answers", "reworkNote", "failedCheck", "conflicts", "approvedStep")


class SavedConversation(NamedTuple):
    id: str
    used: Usage


class Conversations:
    """Of one task, with one program, in one folder: clients file their conversations by folder."""

    def __init__(self, run: Run, folder: Path) -> None:
        runner, self._briefing = run.runner, run.started.get("briefing", {})
        task = [runner.server.url, run.task, run.started["task"].get("createdAt")]
        program = runner.command if runner.agent.acp else runner.command[0]
        name = hashlib.sha256(json.dumps([task, program, str(folder)]).encode()).hexdigest()[:32]
        self._path = private.home() / "conversations" / f"{name}.json"

    def to_resume(self) -> SavedConversation | None:
        """A run that a person stopped is not carried on: they asked for a new start."""
        was_stopped = self._briefing.get("previousRun", {}).get("ending") == "forced"
        if was_stopped or not any(map(self._briefing.get, _FOLLOW_UPS)):
            return None
        with suppress(OSError, KeyError):
            saved = private.read(self._path)
            return SavedConversation(saved["id"], Usage(saved["tokens"], saved["costUsd"]))
        return None

    def remember(self, conversation: SavedConversation | None) -> None:
        with suppress(OSError):  # Without it, the next run only starts afresh.
            self._path.unlink(missing_ok=True)
            if conversation:
                used = conversation.used
                private.write(self._path, {"id": conversation.id, "tokens": used.tokens, "costUsd": used.cost_usd})
                for path in self._path.parent.iterdir():
                    if path.stat().st_mtime < time.time() - KEPT_SECONDS:
                        path.unlink()
