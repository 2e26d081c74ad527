"""Codex and Gemini CLI print their usage only when they finish, but save it with the conversation after each reply."""

import glob
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Protocol, runtime_checkable

from app.cli.streams.events import Usage


@runtime_checkable
class SavesUsage(Protocol):
    def usage_on_disk(self) -> Iterator[Usage]:
        """As far as the client has saved it. If it saves none, there is none."""


class Transcript:
    """A client's file of JSON lines, which may not exist yet."""

    def __init__(self, folder: Path, pattern: str, conversation: str) -> None:
        self._folder, self._pattern = folder, pattern.format(glob.escape(conversation))
        self._path: Path | None = None
        self._read_to = 0

    def new_records(self, containing: bytes) -> Iterator[object]:
        with suppress(OSError, ValueError):
            self._path = self._path or max(self._folder.glob(self._pattern))
            with self._path.open("rb") as file:
                file.seek(self._read_to)
                while (line := file.readline()).endswith(b"\n"):
                    self._read_to += len(line)
                    if containing in line:
                        yield json.loads(line)
