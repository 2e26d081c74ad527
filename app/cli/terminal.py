"""Text for a terminal."""

import json
import re
import shutil
import sys
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime

_CONTROLS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Anyone on the board wrote this, so it must not be able to drive the terminal."""
    return _CONTROLS.sub("", text)


def printable_json(reply: object, indent: int | None = None) -> str:
    """JSON escapes only some control characters by itself."""
    text = json.dumps(reply, indent=indent, ensure_ascii=False)
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def table(rows: Sequence[Sequence[object]], header: Sequence[str] = ()) -> str:
    """Aligned columns, less those that are empty. The last is cut to fit a terminal."""
    cells = [[" ".join(printable(str(cell or "")).split()) for cell in row] for row in rows]
    used = [index for index, column in enumerate(zip(*cells, strict=True)) if any(column)]
    cells = [[row[index] for index in used] for row in ([list(header)] if header else []) + cells]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in cells
    ]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    return "\n".join(line if len(line) <= room else line[: room - 1] + "…" for line in lines)


def _width(text: str) -> int:
    shown = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in shown)


def relative(moment: str) -> str:
    seconds = (datetime.fromisoformat(moment) - datetime.now(UTC)).total_seconds()
    units = ((86400, "d"), (3600, "h"), (60, "min"))
    size, unit = next((pair for pair in units if abs(seconds) >= 2 * pair[0]), (1, "s"))
    amount = f"{round(abs(seconds) / size)} {unit}"
    return f"in {amount}" if seconds > 0 else f"{amount} ago"
