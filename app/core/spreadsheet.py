"""CSV that a spreadsheet opens with its text still text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import date

# Apostrophes count as part of the start, so that guarding can always be undone exactly.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")


def to_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Numbers stay numbers, dates are ISO 8601, None is empty, and no text can run as a formula."""
    out = io.StringIO()
    out.write("\ufeff")  # Without the mark, Excel reads UTF-8 as the local code page.
    # Quoted, a text stays in one cell even where the spreadsheet splits at semicolons.
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)
    return out.getvalue()


def unguard(text: str) -> str:
    """The text that a guarded cell stands for."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text, 1) else text


def _cell(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"
    return value
