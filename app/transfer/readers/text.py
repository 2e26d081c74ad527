"""Bytes as text."""

import re

import click
import webencodings

from app.core.own_tokens import without_own_tokens
from app.transfer.backlog import quoted
from app.transfer.limits import unreadable

_FIX = 'Save it as UTF-8 ("CSV UTF-8" in Excel), or name its encoding, as in --encoding windows-1252.'
_CODE_FENCE = re.compile(r"\A\s*```\w*\n(.*)\n```\s*\Z", re.DOTALL)


def decode(data: bytes, encoding: str | None, what: str = "The file") -> str:
    """A byte order mark outranks `encoding`. Nothing is guessed, since a wrong guess would garble titles unseen."""
    text: str
    try:
        text, _ = webencodings.decode(data, encoding or "utf-8", errors="strict")
    except LookupError as error:
        message = f"{quoted(encoding or '')} is not a text encoding."
        raise unreadable(message, "Use a name such as windows-1252 or utf-16.", "encoding") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        message = f"{what} is not {encoding or error.encoding.upper()} text: line {line} cannot be read."
        raise unreadable(message, _FIX, "encoding") from error
    if "\x00" in text[:4]:
        raise unreadable(f"{what} is not {encoding or 'UTF-8'} text: it begins with zero bytes.", _FIX, "encoding")
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")  # Joined files keep their marks.
    text = click.unstyle(text)  # Saved from a terminal, a line may begin with a colour code.
    fenced = _CODE_FENCE.match(text)
    return without_own_tokens(fenced[1] if fenced else text)
