"""Files that are text: telling them from others, removing Dibs's own tokens, and reading them in pages."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO

from app.core.own_tokens import OWN_TOKEN, REMOVED
from app.db.sql import Sql
from app.db.tables.files import File
from app.files.storage import CHUNK_BYTES, pieces, read_chunk

# Windows tools write UTF-16, and say so in the first two bytes.
_MARKED = {codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
ENCODINGS = ("utf-8", *_MARKED.values())
_LONGER_THAN_A_TOKEN = 200
# Every token has one of these, and looking for them is far quicker than the pattern.
_IN_A_TOKEN = ("dibs", "lt_", "lt\\_", "whsec", "/welcome/", "/sign-in/", "/reset/", "/join/")


def encoding_of(content: IO[bytes]) -> str | None:
    """None for a file that is not text."""
    content.seek(0)
    encoding = _MARKED.get(content.read(2), "utf-8")
    try:
        return None if any("\x00" in part for part in _decoded(content, encoding)) else encoding
    except UnicodeDecodeError:
        return None


def copy_without_tokens(content: IO[bytes], encoding: str | None, out: IO[bytes]) -> int:
    """Returns how many marks of a removed secret the copy has, the sender's among them.

    In a file that is not text, a mark is as long as its token, so that whatever follows keeps its place.
    """
    codec, marks, tail = encoding or "latin-1", 0, ""
    for part in _without_tokens(_decoded(content, codec), keep_length=encoding is None):
        out.write(part.encode(codec))
        marks += (tail + part).count(REMOVED)
        tail = (tail + part)[1 - len(REMOVED) :]
    return marks


def _decoded(content: IO[bytes], encoding: str) -> Iterator[str]:
    return codecs.iterdecode(pieces(content), encoding)


def _without_tokens(parts: Iterator[str], *, keep_length: bool) -> Iterator[str]:
    """The end of each part waits for the next, in which a token may go on."""
    held, start = "", 0  # What is before `start` has been passed on, and is kept for the pattern to look back at.
    for part in chain(parts, [None]):
        held += part or ""
        end = len(held) if part is None else len(held) - _LONGER_THAN_A_TOKEN
        for token in OWN_TOKEN.finditer(held, start) if any(sign in held for sign in _IN_A_TOKEN) else ():
            if token.start() >= end:
                break
            yield held[start : token.start()] + REMOVED.ljust(len(token[0]) if keep_length else 0)
            start = token.end()
        end = max(start, end)
        yield held[start:end]
        start = min(end, _LONGER_THAN_A_TOKEN)
        held = held[end - start :]


@dataclass(frozen=True, slots=True)
class Excerpt:
    """Text of a file, from a byte's offset on."""

    file: File
    offset: int
    text: str

    def next_offset(self, taken: str) -> int | None:
        """Where to go on after that much of its text. None at the end of the file."""
        offset = self.offset + len(taken.encode(self.file.encoding or "utf-8"))
        return offset if taken and offset < self.file.size else None


def excerpt(sql: Sql, file: File, offset: int, max_bytes: int) -> Excerpt:
    """`max_bytes` is at most a chunk. An offset inside a character only spoils that character."""
    encoding, offset = file.encoding or "utf-8", min(max(offset, 0), file.size)
    position, start = divmod(offset, CHUNK_BYTES)
    data = read_chunk(sql, file.id, position)[start : start + max_bytes]
    if len(data) < max_bytes and offset + len(data) < file.size:
        data += read_chunk(sql, file.id, position + 1)[: max_bytes - len(data)]
    text = codecs.getincrementaldecoder(encoding)("replace").decode(data)
    if offset == 0 and text.startswith("\ufeff"):
        offset, text = len("\ufeff".encode(encoding)), text[1:]
    return Excerpt(file, offset, text)
