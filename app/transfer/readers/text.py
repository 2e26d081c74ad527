"""Bytes as text."""

import re
from typing import NamedTuple

from app.refusals import Refusal
from app.transfer.backlog import quoted
from app.transfer.limits import unreadable

_FIX = 'Save it as UTF-8 ("CSV UTF-8" in Excel), or name its encoding, as in --encoding windows-1252.'
_UNREADABLE = "\ufffd"
_CODE_FENCE = re.compile(r"\A\s*```\w*\n(.*)\n```\s*\Z", re.DOTALL)


class Text(NamedTuple):
    content: str
    encoding: str
    unreadable: int

    def cause(self) -> str:
        line = self.content.count("\n", 0, self.content.find(_UNREADABLE)) + 1
        lost = "1 byte" if self.unreadable == 1 else f"{self.unreadable:,} bytes"
        return f"The file is not {self.encoding} text: {lost} cannot be read, from line {line} on."

    def refusal(self) -> Refusal:
        return unreadable(self.cause(), _FIX, "encoding")

    def warning(self) -> str:
        return f"{self.cause()} They show as {_UNREADABLE}. {_FIX} Importing it again then mends these tasks."


def decode(data: bytes, encoding: str | None) -> Text:
    try:
        text = data.decode(encoding or "utf-8", errors="replace")
    except (LookupError, ValueError) as error:
        message = f"{quoted(encoding or '')} is not a text encoding."
        raise unreadable(message, "Use a name such as windows-1252 or utf-16.", "encoding") from error
    lost = text.count(_UNREADABLE) - data.count(_UNREADABLE.encode())
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    fenced = _CODE_FENCE.match(text)
    return Text(fenced[1] if fenced else text, encoding or "UTF-8", max(0, lost))
