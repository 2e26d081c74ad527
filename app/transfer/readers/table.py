"""CSV, however it was last saved, read by column name."""

import csv
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from app.transfer.backlog import Backlog, quoted
from app.transfer.limits import MAX_COLUMNS, MAX_NAME, MAX_TASKS, MAX_UNZIPPED_BYTES, too_many_tasks, unreadable
from app.transfer.readers.header import cells_of, find_header
from app.transfer.readers.words import COLUMNS, fold

csv.field_size_limit(MAX_UNZIPPED_BYTES)

_TOTALS = {"total", "totals", "grandtotal", "sum", "summe", "gesamt"}
_UNIT = re.compile(r"[-:]+|[\W_]{0,5}(?:h|hrs?|hours|mins?|minutes|s|days|pts|points|date|text)?[\W_]{0,5}")
_BRACKETED = re.compile(r"[^()]+\((.+)\)")
_NUMBERED = re.compile(r"[._]\d{1,4}$")
_AS_EXPORTED = "Export the file again, or correct that row."


class Row(NamedTuple):
    table: "Table"
    where: str
    cells: list[str]

    def at(self, columns: list[int]) -> list[str]:
        return [text for column in columns if column < len(self.cells) and (text := self.cells[column].strip())]

    def all(self, field: str) -> list[str]:
        """Every value of a field whose column repeats."""
        return self.at(self.table.take(field))

    def get(self, field: str) -> str:
        for column in self.table.take(field):
            if column < len(self.cells) and (text := self.cells[column].strip()):
                return text
        return ""


class Table:
    """A field is a key of [columns] in words.toml, or else a column's own name."""

    def __init__(self, text: str, title_column: str | None = None, zipped_as: str = "", separator: str = "") -> None:
        """`zipped_as` names a table in a Notion zip. If the `separator` is known, the header is the first row."""
        self._of = f" of {quoted(zipped_as)}" if zipped_as else ""
        separator, header_at = (separator, 1) if separator else find_header(text, title_column)
        self.header: list[str] = []
        self.rows: list[Row] = []
        self._read(text, separator, header_at)
        self._columns: dict[str, list[int]] = {}
        for column, heading in enumerate(self.header):
            if not heading.casefold().startswith("σ"):  # Jira's sums over children repeat other columns' names.
                self._columns.setdefault(fold(heading), []).append(column)
        self._bracketed: dict[str, list[int]] = {}
        self._taken: dict[str, list[int]] = {}
        self.title_was_named = bool(title_column)
        if title_column:
            self._taken["title"] = self._columns.get(fold(title_column), [])

    def name_by_brackets(self) -> None:
        """Let "Custom field (Rank)" answer to "Rank", in whatever language the rest is."""
        for column, heading in enumerate(self.header):
            if bracketed := _BRACKETED.fullmatch(heading[:200]):
                self._bracketed.setdefault(fold(bracketed[1]), []).append(column)

    def spellings(self, field: str) -> list[list[int]]:
        """The columns under each of a field's names, the preferred first. A custom field comes after all others."""
        names = COLUMNS.get(field) or [fold(field)]
        return [named[name] for named in (self._columns, self._bracketed) for name in names if name in named]

    def find(self, field: str) -> list[int]:
        if field in self._taken:
            return self._taken[field]
        return next((columns for columns in self.spellings(field) if columns != self._taken.get("title")), [])

    def take(self, field: str, columns: list[int] | None = None) -> list[int]:
        """The columns of a field, which then do not count as left out."""
        if columns is not None or field not in self._taken:
            self._taken[field] = self.find(field) if columns is None else columns
        return self._taken[field]

    def take_every(self, field: str) -> None:
        """Read a field from all its spellings, the preferred one first."""
        self.take(field, [column for columns in self.spellings(field) for column in columns])

    def first_column_only(self, field: str) -> None:
        self.take(field, self.find(field)[:1])

    def values(self, *fields: str) -> Iterator[tuple[str, str]]:
        columns = [column for field in fields for column in self.find(field)]
        return ((row.where, text) for row in self.rows for text in row.at(columns))

    def unread(self) -> list[int]:
        taken = {column for columns in self._taken.values() for column in columns}
        return [column for column in range(len(self.header)) if column not in taken]

    def heading(self, column: int) -> str:
        return self.header[column] or f"Column {column + 1}"

    def report_unread(self, backlog: Backlog) -> None:
        unread = set(self.unread())
        for row in self.rows:
            filled = (column for column, text in enumerate(row.cells) if text and column in unread)
            backlog.left_out.update({self.heading(column) for column in filled if row.cells[column].strip()})

    def task_rows(self, backlog: Backlog, key: str = "") -> Iterator[Row]:
        """`key` is a field that the tracker fills for every task."""
        for row in self.rows:
            if row is self.rows[-1] and _is_totals(row):
                backlog.skip(row.where, "it is a row of totals")
            elif row is self.rows[0] and not any(map(str.isalnum, row.get("title"))) and _is_units(row):
                backlog.skip(row.where, "it only gives the columns' units")
            elif key and row is self.rows[-1] and len(self.header) > 3 and _is_footnote(row, key):
                backlog.skip(row.where, f"{quoted(row.cells[0].strip())} is a note below the table")
            else:
                yield row

    def _read(self, text: str, separator: str, header_at: int) -> None:
        number = 0
        try:
            for number, cells in enumerate(cells_of(text, separator, strict=True), start=1):
                if number == header_at:
                    self._set_header(cells)
                elif number > header_at and any(map(str.strip, cells)) and cells != self._header_cells:
                    self._add(Row(self, f"row {number}{self._of}", cells), separator)
        except csv.Error as error:
            cause = (
                "a quotation mark is never closed" if "end of data" in str(error) else "a quotation mark is misplaced"
            )
            raise unreadable(f"Row {number + 1}{self._of} is damaged: {cause}.", _AS_EXPORTED) from error
        widths = {len(row.cells) for row in self.rows[:-1]}
        if len(self.header) > 10 and len(widths) == 1 and text[-1] != "\n" and len(self.rows[-1].cells) < min(widths):
            raise unreadable(f"The file is cut off in {self.rows[-1].where}.", _AS_EXPORTED)

    def _set_header(self, cells: list[str]) -> None:
        if len(cells) > MAX_COLUMNS:
            raise unreadable(f"The file has more than {MAX_COLUMNS:,} columns.", "Export fewer fields.")
        self._header_cells = cells
        headings = [unicodedata.normalize("NFKC", cell.strip()[:MAX_NAME]).strip() for cell in cells]
        # pandas and Power Query number a repeated column, as in "Sprint.1".
        present = set(headings)
        self.header = [base if (base := _NUMBERED.sub("", each)) in present else each for each in headings]

    def _add(self, row: Row, separator: str) -> None:
        if len(self.rows) >= MAX_TASKS:
            raise too_many_tasks()
        if extra := next(filter(str.strip, row.cells[len(self.header) :]), None):
            raise unreadable(
                f"There are more cells in {row.where} than columns in the header: {quoted(extra)} has none.",
                f"Put quotation marks around any text that contains {separator!r}.",
            )
        self.rows.append(row)


def _is_footnote(row: Row, key: str) -> bool:
    return bool(row.table.find(key)) and " " in row.cells[0].strip() and not any(map(str.strip, row.cells[1:]))


def _is_units(row: Row) -> bool:
    return all(_UNIT.fullmatch(cell) and cell.isascii() for cell in row.cells)


def _is_totals(row: Row) -> bool:
    filled = [text for cell in row.cells if (text := cell.strip())]
    words = [text for text in filled if any(map(str.isalpha, text))]
    return len(words) == 1 and fold(words[0]) in _TOTALS and len(row.table.header) > 1


def split(text: str) -> list[str]:
    """The values of a cell that lists several."""
    return [value for part in re.split(r"[,;\n]", text) if (value := part.strip())]
