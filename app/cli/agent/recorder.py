"""Takes a client's events, and from them writes the log and keeps the last message, the usage and the conversation."""

import json
import re
from collections import deque
from pathlib import Path

from app.cli.agent.metering import Meter
from app.cli.logs.sending import ENTRY_CHARACTERS
from app.cli.runner.context import Run
from app.cli.streams.events import Conversation, Entry, Event, Kind, MessagePiece, Translator, Usage
from app.cli.streams.output import Output

HEADLINE_CHARACTERS = 300
DETAIL_CHARACTERS = 4000
# It is put on a command line, where it must not read as an option.
_CONVERSATION_ID = re.compile(r"\w[\w.:-]{0,200}")


class Recorder:
    def __init__(self, run: Run, translator: Translator | None, meter: Meter, folder: Path) -> None:
        self._run, self._translator, self._meter, self._folder = run, translator, meter, folder
        self.conversation: str | None = None
        self.last_message = ""
        self._recent: deque[str] = deque(maxlen=20)
        self._pieces, self._messages = run.redactor.stream(), 0
        self._is_in_message = False

    def output(self) -> Output:
        take_event = self._take_line if self._translator else None
        return Output(self._run.redactor, self._show, self._run.skip, take_event)

    def recent(self) -> str:
        """The last of what was said or printed, which is where a client explains a failure."""
        return "\n".join(self._recent)

    def end_message(self) -> None:
        if self._is_in_message:
            self._add_to_message(self._pieces.close())
            self._pieces, self._is_in_message = self._run.redactor.stream(), False

    def _show(self, lines: str) -> None:
        self._recent.append(lines[-DETAIL_CHARACTERS:])
        self._run.show(lines)

    def _take_line(self, line: bytes) -> bool:
        assert self._translator
        try:
            parsed = json.loads(line)
            events = list(self._translator.translate(parsed))
        except (ValueError, RecursionError):
            return False
        for event in events:
            self._take(event)
        return True

    def _take(self, event: Event) -> None:
        match event:
            case MessagePiece(text):
                if not self._is_in_message and text.strip():
                    self._is_in_message, self._messages, self.last_message = True, self._messages + 1, ""
                if self._is_in_message:
                    self._add_to_message(self._pieces.feed(self._run.storable(text)))
            case Usage():
                self._meter.count(event)
            case Conversation(id):
                self.conversation = id if _CONVERSATION_ID.fullmatch(id) else None
            case Entry(Kind.MESSAGE, text):
                self.end_message()
                self._take(MessagePiece(text))
                self.end_message()
            case Entry():
                self.end_message()
                self._record(event)

    def _add_to_message(self, lines: str) -> None:
        if lines:
            self.last_message = (self.last_message + lines)[-ENTRY_CHARACTERS:]
            self._recent.append(lines.strip()[-DETAIL_CHARACTERS:])
            self._run.record(Entry(Kind.MESSAGE, lines.removesuffix("\n"), call=f"message-{self._messages}"))

    def _record(self, entry: Entry) -> None:
        # Secrets are removed before anything is cut, or half of one could be left.
        text, detail = (self._run.redactor.text(self._run.storable(each)) for each in (entry.text, entry.detail))
        if entry.kind == Kind.TOOL:
            text = " ".join(text.replace(f"{self._folder}/", "").split())[:HEADLINE_CHARACTERS]
        elif entry.failed and entry.kind == Kind.NOTE:
            self._recent.append(_both_ends(text))
        call = self._run.storable(entry.call)[-200:]
        self._run.record(entry._replace(text=_both_ends(text), detail=_both_ends(detail), call=call))


def _both_ends(text: str) -> str:
    if len(text) <= DETAIL_CHARACTERS:
        return text
    half = DETAIL_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"
