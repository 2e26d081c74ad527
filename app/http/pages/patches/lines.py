"""One file's diff as rows of HTML. Syntax colours are added in the browser, by static/js/diff/colours.js."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from itertools import compress, count, groupby, islice, pairwise
from operator import ne
from typing import Literal

from markupsafe import Markup

from app.core.diff_reading import INVISIBLE, code_point
from app.core.own_tokens import REMOVED

# A longer line goes on in the next row, so that a minified file can be sent in parts too.
ROW_CHARACTERS = 2000

Kind = Literal["added", "removed", "same", "hunk", "note"]
_KINDS: dict[str, Kind] = {"+": "added", "-": "removed", " ": "same", "": "same"}
_TAGS = {"added": "ins", "removed": "del", "same": "span"}
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})(?:,\d+)? @@ ?(.*)")
# The list of files already says what these do.
_HEADER = re.compile(r"diff --git |index |--- |\+\+\+ |(dis)?similarity |rename |Binary files |old mode |deleted file ")
_MODES = {
    "new file mode 100644": "",
    "new file mode 100755": "This file is executable.",
    "new file mode 120000": "This is a symbolic link.",
    "new file mode 160000": "This is a submodule.",
    "new mode 100755": "This file is now executable.",
    "new mode 100644": "This file is no longer executable.",
    "\\ No newline at end of file": "No line break at the end of the file.",
}
# The runner writes a byte that is not UTF-8 as an escape, which code may also hold as it is.
_MARKED = re.compile(
    rf"(?P<secret>{re.escape(REMOVED)})|(?P<byte>(?:\\x[89a-f][0-9a-f])+)|(?P<odd>{INVISIBLE.pattern})(?P=odd)*"
)


@dataclass(slots=True)
class _Row:
    kind: Kind
    text: str
    number: int = 0
    """In the old file for a removed line, and otherwise in the new one."""
    continues: bool = False
    changed: tuple[int, int] | None = None
    """The part of the text that differs from the line that it replaces."""


@dataclass(frozen=True, slots=True)
class Lines:
    html: Markup
    rows: int
    characters: int
    more_from: int | None
    """The row at which the next part starts."""


def render_lines(diff: str, skip: int, most_rows: int, most_characters: int) -> Lines:
    rows: list[_Row] = []
    characters, more_from = 0, None
    for row in islice(_rows(diff), skip, None):
        if len(rows) >= most_rows or characters >= most_characters:
            more_from = skip + len(rows)
            break
        rows.append(row)
        characters += len(row.text)
    _drop_uniform_returns(rows)
    _find_changed_words(rows)
    return Lines(Markup("".join(map(_html, rows))), len(rows), characters, more_from)


def revealed(text: str) -> Markup:
    """Text from a repository, in which nothing is invisible."""
    return Markup(_revealed(text))


def _rows(diff: str) -> Iterator[_Row]:
    old, new, in_hunk = 0, 0, False
    for line in diff.removesuffix("\n").split("\n"):
        if in_hunk and (kind := _KINDS.get(line[:1])):
            number = old if kind == "removed" else new
            old, new = old + (kind != "added"), new + (kind != "removed")
            for start in range(1, max(len(line), 2), ROW_CHARACTERS):
                yield _Row(kind, line[start : start + ROW_CHARACTERS], number, start > 1)
        elif hunk := _HUNK.match(line):
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
            if max(old, new) > 1:
                yield _Row("hunk", hunk[3][:ROW_CHARACTERS].removesuffix("\r"), new)
        elif _HEADER.match(line):
            in_hunk = False
        else:
            note = _MODES.get(line, line)
            yield from (_Row("note", note[at : at + ROW_CHARACTERS]) for at in range(0, len(note), ROW_CHARACTERS))


def _drop_uniform_returns(rows: list[_Row]) -> None:
    """Windows line endings are worth marking only where some lines have them and others do not."""
    code = [row for row in rows if row.kind in _TAGS]
    if all(row.text.endswith("\r") for row in code):
        for row in code:
            row.text = row.text[:-1]


def _find_changed_words(rows: list[_Row]) -> None:
    runs = [list(run) for _, run in groupby(rows, lambda row: row.kind)]
    for before, after in pairwise(runs):
        if (before[0].kind, after[0].kind) == ("removed", "added") and len(before) == len(after):
            for old, new in zip(before, after, strict=True):
                _compare(old, new)


def _compare(old: _Row, new: _Row) -> None:
    if REMOVED in old.text or REMOVED in new.text:
        return
    start = _shared_words(old.text, new.text)
    end = _shared_words(old.text[start:][::-1], new.text[start:][::-1])
    # Lines that share little more than their indentation were rewritten, and are easier to read unmarked.
    indentation = len(old.text) - len(old.text.lstrip())
    if 3 * (start + end - indentation) >= max(len(old.text), len(new.text)) - indentation:
        old.changed, new.changed = (start, len(old.text) - end), (start, len(new.text) - end)


def _shared_words(one: str, other: str) -> int:
    """The length of the beginning that both have, less any part of a word."""
    length = next(compress(count(), map(ne, one, other)), min(len(one), len(other)))
    if one[length : length + 1].isalnum() or other[length : length + 1].isalnum():
        while length and one[length - 1].isalnum():
            length -= 1
    return length


def _html(row: _Row) -> str:
    if row.changed and row.changed[0] < row.changed[1]:
        start, end = row.changed
        text = f"{_revealed(row.text[:start])}<em>{_revealed(row.text[start:end])}</em>{_revealed(row.text[end:])}"
    else:
        text = _revealed(row.text)
    if not (tag := _TAGS.get(row.kind)):
        return f'<div class="diff-{row.kind}">{text}</div>'
    classes = f"line {row.kind} continued" if row.continues else f"line {row.kind}"
    return f'<div class="{classes}" data-line="{row.number}"><{tag}>{text}</{tag}></div>'


def _revealed(text: str) -> str:
    escaped = escape(text, quote=False)
    if text.isascii() and text.isprintable() and REMOVED not in text and "\\x" not in text:
        return escaped
    return _MARKED.sub(_mark, escaped)


def _mark(found: re.Match[str]) -> str:
    if found["secret"]:
        return f'<mark class="secret" title="Dibs removed a secret here. The commit still has it.">{REMOVED}</mark>'
    if found["byte"]:
        return f'<mark class="byte" title="Bytes that are not UTF-8 are shown like this.">{found[0]}</mark>'
    name = unicodedata.name(found["odd"], "control character").capitalize()
    label = "CR" if found["odd"] == "\r" else code_point(found["odd"])
    return f'<mark class="invisible" title="{name}">{label}{f"×{len(found[0])}" if len(found[0]) > 1 else ""}</mark>'
