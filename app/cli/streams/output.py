"""Reading a command's output in bounded memory, however much it prints and however fast."""

import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from threading import Condition, Event, Thread
from typing import IO, NamedTuple

from app.cli.redaction.redactor import Redactor

MEGABYTE = 1024 * 1024
TAIL_LINES = 200
TAIL_CHARACTERS = 100_000
# A line of a client's stream may hold a whole image.
LONGEST_EVENT = 8 * MEGABYTE
# A secret that began in skipped output can no longer be recognised, so this much after it is skipped too.
_AFTER_A_GAP = 16 * 1024
_LAST_BYTES = MEGABYTE + 4 * _AFTER_A_GAP
_SECONDS_TO_FINISH = 30
_FLOOD_PAUSE_SECONDS = 0.25


class Output(NamedTuple):
    """Where a command's lines go, and what is taken out of them first."""

    redactor: Redactor
    show: Callable[[str], None]
    """Gets one or more whole lines, without the last line break."""
    skip: Callable[[int], None] | None = None
    """Is told how many bytes came too fast to be shown."""
    take_event: Callable[[bytes], bool] | None = None
    """Is offered each line that may be JSON, as it is. One that it takes is not shown."""


class OutputReader:
    """One thread empties the pipe and another works through what it read.

    When the second falls far behind, it skips to the last megabyte. It never skips any of the first.
    """

    def __init__(self, pipe: IO[bytes], output: Output) -> None:
        self._output, self._redacted = output, output.redactor.stream()
        self._most_waiting = 2 * (LONGEST_EVENT if output.take_event else MEGABYTE)
        self._changed = Condition()
        self._waiting: deque[bytes] = deque()
        self._waiting_bytes = self._taken_bytes = self._skipped = self._to_discard = 0
        self._is_flooding, self._has_ended = False, Event()
        self._unfinished_line, self._tail = bytearray(), ""
        self._threads = Thread(target=self._read, args=[pipe], daemon=True), Thread(target=self._work, daemon=True)
        for thread in self._threads:
            thread.start()

    def finish(self) -> str:
        """Call it once the command has ended. Returns the last lines."""
        self._threads[0].join(timeout=5)  # A daemon that escaped may still hold the pipe.
        with self._changed:
            self._has_ended.set()
            self._changed.notify_all()
        self._threads[1].join(_SECONDS_TO_FINISH)
        return "".join(self._tail.splitlines(keepends=True)[-TAIL_LINES:])

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                with self._changed:
                    self._waiting.append(chunk)
                    self._waiting_bytes += len(chunk)
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._taken_bytes >= MEGABYTE or not self._is_far_behind())
                    self._is_flooding |= self._is_far_behind()
                    while self._is_flooding and self._waiting_bytes - len(self._waiting[0]) > _LAST_BYTES:
                        self._skipped += len(self._take())

    def _is_far_behind(self) -> bool:
        return self._waiting_bytes > self._most_waiting

    def _take(self) -> bytes:
        chunk = self._waiting.popleft()
        self._waiting_bytes -= len(chunk)
        self._taken_bytes += len(chunk)
        return chunk

    def _work(self) -> None:
        while True:
            # In a flood this work is thrown away, and it would make the reader wait for Python's lock after each read.
            if self._skipped:
                self._has_ended.wait(_FLOOD_PAUSE_SECONDS)
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._has_ended.is_set())
                if not self._waiting:
                    break
                chunk, skipped, self._skipped = self._take(), self._skipped, 0
                self._is_flooding &= bool(self._waiting)
                self._changed.notify_all()
            if skipped:
                self._start_afresh(skipped)
            self._show(self._redacted.feed(self._without_events(chunk)))
        last = self._without_events(b"\n") if self._unfinished_line else b""
        self._show(self._redacted.feed(last) + self._redacted.close())

    def _start_afresh(self, skipped: int) -> None:
        self._redacted, self._to_discard = self._output.redactor.stream(), _AFTER_A_GAP
        self._unfinished_line.clear()
        if self._output.skip:
            self._output.skip(skipped + _AFTER_A_GAP)

    def _without_events(self, chunk: bytes) -> bytes:
        if not (take := self._output.take_event):
            return chunk
        self._unfinished_line += chunk
        if b"\n" not in chunk and len(self._unfinished_line) <= LONGEST_EVENT:
            return b""
        *lines, rest = bytes(self._unfinished_line).split(b"\n")
        too_long = rest if len(rest) > LONGEST_EVENT else b""
        self._unfinished_line[:] = rest[len(too_long) :]
        plain = bytearray()
        for line in filter(None, lines):
            if line.startswith(b"{") and line.rstrip().endswith(b"}"):
                self._show(self._redacted.feed(bytes(plain)))  # What came before it is shown before it.
                plain.clear()
                if take(line):
                    continue
            plain += line + b"\n"
        return bytes(plain + too_long)

    def _show(self, text: str) -> None:
        if self._to_discard:
            text, self._to_discard = text[self._to_discard :], max(self._to_discard - len(text), 0)
        if text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
            self._tail = (self._tail + text)[-TAIL_CHARACTERS:]
            with suppress(OSError):  # That nobody reads the runner's output must not break the command.
                self._output.show(text.removesuffix("\n"))
