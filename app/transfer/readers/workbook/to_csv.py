"""A program that turns the workbook on its standard input into a JSON object: each visible sheet as CSV, by name.

It runs apart from the server, because a workbook of a few kilobytes can make its parser allocate gigabytes and abort.
"""

import csv
import io
import json
import resource
import sys
from contextlib import suppress
from datetime import timedelta

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, timedelta):
        return f"{round(cell.total_seconds() / 60)} min"
    return str(cell)


def _sheets(data: bytes, max_characters: int) -> dict[str, str]:
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = {}
    for sheet in workbook.sheets_metadata:
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible:
            out = io.StringIO()
            writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_ALL)
            for row in workbook.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(skip_empty_area=False):
                max_characters -= writer.writerow(map(_as_text, row))
                if max_characters < 0:
                    raise MemoryError
            sheets[sheet.name] = out.getvalue()
    return sheets


def main() -> None:
    max_memory, max_characters = map(int, sys.argv[1:])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS refuses this limit.
        resource.setrlimit(resource.RLIMIT_AS, (max_memory, max_memory))
    try:
        json.dump(_sheets(sys.stdin.buffer.read(), max_characters), sys.stdout)
    except PasswordError:
        json.dump("The workbook has a password.", sys.stdout)
    except CalamineError as error:
        if "Cell limit" in str(error):
            raise
        json.dump("The file is a damaged workbook, or another kind of Office document.", sys.stdout)


if __name__ == "__main__":
    main()
