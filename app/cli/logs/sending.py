"""Sending a run's log and usage in the background. A server that is slow or down holds nothing up."""

import math
import time
from collections import deque
from collections.abc import Callable
from threading import Event, Lock, Thread

from app.cli.failures import Exit, Json, Refused
from app.cli.streams.events import Entry, Kind, Usage

# The server keeps this much at each end, so no more needs to wait here.
KEPT_BYTES = 1024 * 1024
PART_BYTES = 128 * 1024
PART_ENTRIES = 1000
ENTRY_CHARACTERS = 16_000
SEND_EVERY = 0.3
# Reporting usage takes the workspace's lock.
USAGE_EVERY = 3.0
_LONGEST_PAUSE = 2.0
_ENTRY_OVERHEAD_BYTES = 32

Send = Callable[[str, Json], Json]


class LogSender:
    """Entries must have had their secrets removed."""

    def __init__(self, send: Send) -> None:
        self._call, self._lock = send, Lock()
        self._first: deque[Entry] = deque()
        self._latest: deque[Entry] = deque()
        self._added_bytes = self._latest_bytes = self._skipped = self._parts = 0
        self._unsent: Json | None = None
        self._usage = self._sent_usage = Usage()
        self._usage_due = 0.0
        self._closing, self._give_up_at = Event(), math.inf
        self._thread = Thread(target=self._keep_sending, daemon=True)
        self._thread.start()

    def add(self, entry: Entry) -> None:
        with self._lock:
            for piece in _pieces(entry):
                if self._added_bytes < KEPT_BYTES:
                    self._first.append(piece)
                else:
                    self._latest.append(piece)
                    self._latest_bytes += _size(piece)
                self._added_bytes += _size(piece)
            while self._latest and self._latest_bytes - _size(self._latest[0]) > KEPT_BYTES:
                self._drop_oldest()

    def skip(self, size: int) -> None:
        """So many bytes will never be added. What waits from before them would not be kept either."""
        with self._lock:
            while self._latest:
                self._drop_oldest()
            self._skipped += size
            self._added_bytes = max(self._added_bytes, KEPT_BYTES)

    def report(self, usage: Usage) -> None:
        """This run's totals so far."""
        self._usage = usage

    def close(self, patience: float) -> None:
        """Send what is left. If the server is down, keep trying for `patience` seconds."""
        self._give_up_at = time.monotonic() + patience
        self._closing.set()
        self._thread.join()

    def _drop_oldest(self) -> None:
        size = _size(self._latest.popleft())
        self._latest_bytes -= size
        self._skipped += size

    def _keep_sending(self) -> None:
        pause = SEND_EVERY
        while not self._closing.wait(pause):
            pause = SEND_EVERY if self._send_waiting(is_last=False) else min(2 * pause, _LONGEST_PAUSE)
        while not self._send_waiting(is_last=True) and time.monotonic() < self._give_up_at:
            time.sleep(SEND_EVERY)

    def _send_waiting(self, *, is_last: bool) -> bool:
        """False if it is worth trying again."""
        try:
            if (usage := self._usage) != self._sent_usage and (is_last or time.monotonic() >= self._usage_due):
                self._send("/runs/usage", {"tokens": usage.tokens, "costUsd": usage.cost_usd})
                self._sent_usage, self._usage_due = usage, time.monotonic() + USAGE_EVERY
            # After the first megabyte, send one part in each interval, so that a flood cannot keep the server busy.
            while part := self._unsent or self._next_part(is_last=is_last):
                self._unsent = part
                self._send("/runs/log", part)
                self._unsent = None
                if part["last"] or not (self._first or is_last):
                    break
        except Refused as refusal:
            return is_last and refusal.kind not in (Exit.UNREACHABLE, Exit.TRY_LATER)
        return True

    def _send(self, path: str, arguments: Json) -> None:
        try:
            self._call(path, arguments)
        except Refused as refusal:
            if refusal.code != "invalid_input":  # That would be refused for ever, and hold up all that follows.
                raise

    def _next_part(self, *, is_last: bool) -> Json | None:
        with self._lock:
            if not (self._first or self._latest or is_last):
                return None
            waiting, skipped = (self._first, 0) if self._first else (self._latest, self._skipped)
            entries: list[Json] = []
            size = 0
            while waiting and size < PART_BYTES - ENTRY_CHARACTERS and len(entries) < PART_ENTRIES:
                size += _size(waiting[0])
                entries.append({name: value for name, value in waiting.popleft()._asdict().items() if value})
            self._latest_bytes -= size if waiting is self._latest else 0
            self._skipped -= skipped
            self._parts += 1
            last = is_last and not (self._first or self._latest)
            return {"part": self._parts, "entries": entries, "skipped": skipped, "last": last}


def _pieces(entry: Entry) -> list[Entry]:
    """Long output and messages are split, between lines where they can be. Other entries come cut to size."""
    if entry.kind not in (Kind.OUTPUT, Kind.MESSAGE):
        return [entry]
    pieces, rest = [], entry.text
    while len(rest) > ENTRY_CHARACTERS:
        line_end = rest.rfind("\n", 0, ENTRY_CHARACTERS)
        text, rest = (rest[:line_end], rest[line_end + 1 :]) if line_end > 0 else _cut(rest, ENTRY_CHARACTERS)
        pieces.append(entry._replace(text=text))
    return [*pieces, entry._replace(text=rest)]


def _cut(text: str, at: int) -> tuple[str, str]:
    return text[:at], text[at:]


def _size(entry: Entry) -> int:
    return len(f"{entry.text}{entry.detail}{entry.call}".encode()) + _ENTRY_OVERHEAD_BYTES
