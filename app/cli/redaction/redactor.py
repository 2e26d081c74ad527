"""Removing secrets from whatever leaves this machine: a command's output, logs, diffs and files.

Each removal leaves `REMOVED` in its place. No line is added or taken away, so a diff keeps its shape.
"""

import codecs
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote

from app.cli.redaction import shapes
from app.cli.redaction.shapes import LONGEST_MATCH, SHORTEST_VALUE, Span
from app.core.own_tokens import REMOVED

# A longer line is passed on in parts, so that memory stays bounded.
LINE_PART = 10 * LONGEST_MATCH
_LINE = re.compile(r"[^\r\n]*[\r\n]|[^\r\n]+")


class Redactor:
    """Knows key shapes, the secret-looking variables of `environment`, and any other `values`."""

    def __init__(self, values: Iterable[str] = (), environment: Mapping[str, str] = os.environ) -> None:
        known = [*values, *shapes.secret_variables(environment)]
        lines = {line.strip() for value in known for line in value.splitlines() if not line.startswith("-----")}
        pieces = {line[at : at + LONGEST_MATCH // 12] for line in lines for at in range(0, len(line), 1000)}
        spellings = {each for piece in pieces if len(piece) >= SHORTEST_VALUE for each in _spellings(piece)}
        # Looked up by their first characters, so that a thousand values cost no more than one.
        self._values: dict[str, list[str]] = {}
        for value in spellings:
            self._values.setdefault(value[:SHORTEST_VALUE], []).append(value)
        first = "".join({re.escape(value[0]) for value in spellings})
        second = "".join({re.escape(value[1]) for value in spellings})
        self._may_start = re.compile(f"[{first}](?=[{second}])") if spellings else None

    def text(self, text: str) -> str:
        stream = self.stream()
        return stream.feed(text) + stream.close()

    def finds(self, text: str) -> bool:
        """Whether anything would be removed. Text that only quotes the mark does not count."""
        return self.text(text) != text

    def stream(self) -> "RedactedStream":
        return RedactedStream(self)

    def spans(self, line: str) -> Iterator[Span]:
        yield from shapes.secret_spans(line)
        for match in self._may_start.finditer(line) if self._may_start else ():
            at = match.start()
            for value in self._values.get(line[at : at + SHORTEST_VALUE], ()):
                if line.startswith(value, at):
                    yield at, at + len(value)


def _spellings(value: str) -> set[str]:
    """As it is, in JSON and in a URL."""
    return {value, json.dumps(value)[1:-1], quote(value, safe="", errors="replace")}


class RedactedStream:
    """Gives the same text wherever its input is cut. A line is held back until it ends."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held: list[str] = []
        self._held_length = 0
        self._passed = ""  # The end of what has been passed on of a long line: a secret may have begun there.
        self._in_private_key = False

    def feed(self, chunk: str | bytes) -> str:
        """What is now safe to pass on."""
        safe: list[str] = []
        for piece in _LINE.findall(chunk if isinstance(chunk, str) else self._decoder.decode(chunk)):
            self._held.append(piece)
            self._held_length += len(piece)
            if self._held_length > LINE_PART + LONGEST_MATCH:
                safe += self._parts_of_long_line()
            if piece[-1] in "\r\n":
                safe.append(self._rest_of_line())
        return "".join(safe)

    def close(self) -> str:
        return self.feed(self._decoder.decode(b"", final=True)) + self._rest_of_line()

    def _parts_of_long_line(self) -> Iterator[str]:
        line, at = "".join(self._held), 0
        while len(line) - at > LINE_PART + LONGEST_MATCH:
            window, start = self._passed + line[at : at + LINE_PART + LONGEST_MATCH], len(self._passed)
            yield _marked(window, self._redactor.spans(window), start, start + LINE_PART)
            at += LINE_PART
            self._passed = line[at - LONGEST_MATCH : at]
        self._held, self._held_length = [line[at:]], len(line) - at

    def _rest_of_line(self) -> str:
        line, start = self._passed + "".join(self._held), len(self._passed)
        self._held, self._held_length, self._passed = [], 0, ""
        spans = list(self._redactor.spans(line))
        if self._in_private_key and (body := shapes.PRIVATE_KEY_LINE.fullmatch(line)):
            spans.append(body.span(1))
        elif not (self._in_private_key and shapes.PRIVATE_KEY_HEADER.fullmatch(line)):
            self._in_private_key = bool(shapes.PRIVATE_KEY_OPENS.search(line))
        return _marked(line, spans, start, len(line))


def _marked(text: str, spans: Iterable[Span], start: int, end: int) -> str:
    """`text[start:end]`, with one mark for each run of spans that begins in it."""
    kept, at, covered_to = [], start, -1
    for first, last in sorted(spans):
        if first >= end:
            break
        if first > covered_to and first >= start:
            kept += [text[at:first], REMOVED]
        covered_to = max(covered_to, last)
        at = max(at, covered_to)
    return "".join([*kept, text[at:end]])
