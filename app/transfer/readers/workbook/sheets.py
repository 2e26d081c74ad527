"""The sheets of a workbook that hold tasks, as tables."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from app.core.refusals import Refusal
from app.transfer.backlog import Backlog, quoted
from app.transfer.limits import MAX_FILE_BYTES, MEGABYTE, unreadable
from app.transfer.options import Options
from app.transfer.readers import any_table
from app.transfer.readers.archive import Archive
from app.transfer.readers.described import trackers
from app.transfer.readers.table import Table
from app.transfer.readers.text import decode
from app.transfer.readers.words import fold

OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_CONVERTER = Path(__file__).with_name("to_csv.py")
_TIMEOUT_SECONDS = 120
_AS_CSV = "Save the sheet as CSV, and import that."


def recognises(archive: Archive) -> bool:
    return any(name in archive.files for name in ("xl/workbook.xml", "xl/workbook.bin", "content.xml"))


def tables(data: bytes, backlog: Backlog, options: Options) -> list[tuple[str, Table]]:
    """The sheets that were asked for, or else the first that has a title column."""
    sheets = {name: text for name, text in _as_csv(data, backlog.file_size).items() if text.strip('",\n ')}
    if not sheets:
        raise unreadable("The workbook is empty.", "Check what was exported.")
    names = {fold(name): name for name in sheets}
    if unknown := [name for name in options.databases if fold(name) not in names]:
        known = ", ".join(map(quoted, list(sheets)[:30]))
        raise unreadable(f"The workbook has no sheet {quoted(unknown[0])}.", f"It has: {known}.", "databases")
    chosen = [names[fold(name)] for name in options.databases] or [
        next((name for name, text in sheets.items() if _has_titles(text, options)), next(iter(sheets)))
    ]
    backlog.databases = {name: name in chosen for name in sheets}
    backlog.left_out.update({f"Sheet {quoted(name)} (add it with --sheet)": 0 for name in sheets if name not in chosen})
    return [(name, Table(text, options.title_column)) for name, text in sheets.items() if name in chosen]


def _has_titles(text: str, options: Options) -> bool:
    with suppress(Refusal):
        table = Table(text, options.title_column)
        return bool(table.rows and (trackers.recognises(table) or any_table.find_title(table)))
    return False


def _as_csv(data: bytes, unpacked_size: int) -> dict[str, str]:
    max_memory = min(256 * MEGABYTE + 20 * unpacked_size, 2048 * MEGABYTE)
    max_characters = min(MEGABYTE + 5 * unpacked_size, MAX_FILE_BYTES)
    command = [sys.executable, "-P", str(_CONVERTER), str(max_memory), str(max_characters)]
    try:
        output = subprocess.run(command, input=data, capture_output=True, timeout=_TIMEOUT_SECONDS, check=True).stdout
    except subprocess.SubprocessError as error:
        message = "The workbook is too large to read. A stray cell far from the table can cause that."
        raise unreadable(message, _AS_CSV) from error
    sheets_or_problem: dict[str, str] | str = json.loads(output)
    if isinstance(sheets_or_problem, str):
        raise unreadable(sheets_or_problem, _AS_CSV)
    return {name: decode(text.encode(), None) for name, text in sheets_or_problem.items()}
