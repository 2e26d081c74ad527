"""Removing secrets from a file before it leaves this machine."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from tempfile import TemporaryFile
from typing import IO

from app.cli.failures import Refused
from app.cli.redaction.redactor import Redactor
from app.core.file_limits import MAX_FILE_BYTES, TOO_LARGE, TOO_LARGE_HINT

_PIECE = 1 << 16
_MARKED = {codecs.BOM_UTF16_LE: "utf-16le", codecs.BOM_UTF16_BE: "utf-16be"}
# Packed files: no secret could be recognised in them.
_PACKED = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"\x1f\x8b")


@contextmanager
def without_secrets(source: IO[bytes], name: str, redactor: Redactor) -> Iterator[IO[bytes]]:
    """A copy that is fit to be sent. A file that is not text would be spoilt by a removal, so it is refused instead."""
    with TemporaryFile() as original, TemporaryFile() as cleaned:
        is_binary = False
        while piece := source.read(_PIECE):
            original.write(piece)
            is_binary |= b"\x00" in piece
            if original.tell() > MAX_FILE_BYTES:
                raise Refused.because("invalid_input", f"{name} {TOO_LARGE}", TOO_LARGE_HINT)
        original.seek(0)
        start = original.read(8)
        if start.startswith(_PACKED):
            yield original
            return
        try:
            has_secret = _redact(original, _MARKED.get(start[:2], "utf-8"), redactor, cleaned)
            is_binary &= start[:2] not in _MARKED
        except UnicodeError:  # It only began like UTF-16.
            has_secret = _redact(original, "utf-8", redactor, cleaned)
        if has_secret and is_binary:
            message = f"{name} holds a secret, which cannot be removed from a file that is not text."
            raise Refused.because("invalid_input", message, "Make the file again without it.")
        yield cleaned if has_secret else original


def _redact(original: IO[bytes], encoding: str, redactor: Redactor, out: IO[bytes]) -> bool:
    """Whether anything was removed. Bytes that are not UTF-8 pass through as they are."""
    original.seek(0)
    out.seek(0)
    out.truncate()
    errors, stream = "surrogateescape" if encoding == "utf-8" else "strict", redactor.stream()
    for text in codecs.iterdecode(iter(partial(original.read, _PIECE), b""), encoding, errors):
        out.write(stream.feed(text).encode(encoding, errors))
    out.write(stream.close().encode(encoding, errors))
    return _digest(original) != _digest(out)


def _digest(content: IO[bytes]) -> bytes:
    content.seek(0)
    digest = sha256()
    while piece := content.read(_PIECE):
        digest.update(piece)
    return digest.digest()
