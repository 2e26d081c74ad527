"""Finding a table's separator and its header, which need not be the first row."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from app.transfer.limits import MAX_COLUMNS
from app.transfer.readers.words import COLUMNS, KNOWN_COLUMNS, fold

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"
_LIST_ITEM = re.compile(r"[ \t]{0,40}(?:(?:[-*+•]|\d{1,9}[.)])[ \t]+\S|\[[ xX]\] )")
_MARKDOWN_LINE = re.compile(rf"^(?:{_LIST_ITEM.pattern}|#{{1,6}} )", re.MULTILINE)
_WITHIN_ROWS = 30
_WITHIN_CHARACTERS = 500_000


class _Line(NamedTuple):
    separator: str
    number: int
    cells: int
    names: list[str]


def cells_of(text: str, separator: str, strict: bool) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def find_header(text: str, title_column: str | None) -> tuple[str, int]:
    """The separator, and the number of the row."""
    titles = {fold(title_column)} if title_column else {*COLUMNS["title"], *COLUMNS["name"]}
    readings = [_lines(text[:_WITHIN_CHARACTERS], separator) for separator in _SEPARATORS]
    # "Tasks" alone above a table is its caption, not the header of a single column.
    lone_title = not any(map(_is_captioned_table, readings))
    found = [_likeliest(lines, titles, lone_title, named=bool(title_column)) for lines in readings if lines]
    if not found:
        return ",", 1
    # Beyond two known names the earliest wins: a later one is a table inside somebody's description.
    _, line = max(found, key=lambda each: (min(each[0], 2), len(each[1].names) > 1, -each[1].number, each[0]))
    return line.separator if line.cells > 1 else _NO_SEPARATOR, line.number


def is_markdown(text: str, title_column: str | None) -> bool:
    """Whether lists or headings begin its lines. Those inside a table's cells do not count."""
    start = text[:_WITHIN_CHARACTERS]
    if title_column or not _MARKDOWN_LINE.search(start):
        return False
    if start.lstrip().startswith("# ") and "\n\n## " in start:
        return True
    separator, header_at = find_header(start, None)
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(cells_of(start, separator, strict=False))
    if any(row and _LIST_ITEM.match(row[0]) for row in rows[:header_at]) or len(rows) < header_at:
        return True
    header, *below = rows[header_at - 1 :]
    names = {fold(cell) for cell in header}
    if names == {"title"}:
        return False
    same_width = {len(row) for row in below if any(row)} == {len(header)}
    has_checkboxes = any(row and row[0].startswith(("- [", "* [")) for row in below)
    is_table = len(header) > 1 and ((same_width and not has_checkboxes) or len(names & KNOWN_COLUMNS) > 1)
    return not is_table or (separator == "|" and not header[0])


def _lines(start: str, separator: str) -> list[_Line]:
    lines = []
    with suppress(csv.Error):
        for number, cells in enumerate(islice(cells_of(start, separator, strict=False), _WITHIN_ROWS), start=1):
            if names := [fold(cell) for cell in cells[: MAX_COLUMNS + 1] if cell.strip()]:
                lines.append(_Line(separator, number, len(cells), names))
    return lines


def _is_captioned_table(lines: list[_Line]) -> bool:
    if len(lines) < 3 or lines[0].names == ["title"]:
        return False
    return len(lines[1].names) > 1 and len({line.cells for line in lines[1:]}) == 1


def _likeliest(lines: list[_Line], titles: set[str], lone_title: bool, named: bool) -> tuple[int, _Line]:
    """The line with the most column names, and how many it has. The earliest wins a tie."""
    best, widest = (0, lines[0]), 0
    for line in lines:
        names = set(line.names)
        known = names & (KNOWN_COLUMNS | titles)
        titled = bool(names & titles) and (len(names) > 1 or lone_title or named)
        score = len(known) if len(known) > 1 or titled else 0
        # Below a line as wide, "Fix it,Task,Done" is a task. Taking it for the header would lose the rows above.
        if 1 < widest >= len(line.names) and not (named and titled):
            share = len(known - set(COLUMNS["done"])) / len(names)
            if share <= 0.5 or (share < 1 and titles.intersection(best[1].names)):
                score = 0
        if (score, len(names) > 1) > (best[0], len(best[1].names) > 1):
            best = score, line
        widest = max(widest, len(line.names))
    return best
