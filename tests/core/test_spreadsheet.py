import csv
import io
from datetime import date

from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.spreadsheet import to_csv, unguard


def cells(*row):
    return list(csv.reader(io.StringIO(to_csv(["Value"], [row]), newline="")))[1]


def test_formulas_stay_text_and_numbers_stay_numbers():
    row = cells("=1+1", " @SUM(A1)", "-2", -2, None, date(2026, 1, 2), "plain")
    assert row == ["'=1+1", "' @SUM(A1)", "'-2", "-2", "", "2026-01-02", "plain"]


@settings(derandomize=True)
@given(st.text("='+-@ \t\r\n\",;a"))
def test_the_guard_can_be_undone(text):
    [cell] = cells(text)
    assert not cell.lstrip().startswith(tuple("=+-@"))
    assert unguard(cell) == text
