"""Diffs as rows of HTML."""

import difflib

import lxml.html
from hypothesis import given, settings
from hypothesis import strategies as st

from app.http.pages.patches.lines import ROW_CHARACTERS, render_lines

LINES = st.lists(
    st.sampled_from(["a", "a <b> c", "a &lt; c", "", "-- a/x", "++ b/x", "@@ -1 +1 @@", "x" * 4500]), max_size=12
)


def rows_of(diff, most_rows):
    skip = 0
    while skip is not None:
        part = render_lines(diff, skip, most_rows, ROW_CHARACTERS)
        yield from lxml.html.fromstring(f"<div>{part.html}</div>").find_class("line")
        skip = part.more_from


@settings(max_examples=60, derandomize=True, deadline=None)
@given(LINES, LINES, st.integers(1, 9))
def test_each_line_is_shown_once_as_it_is_with_its_number_however_the_parts_fall(old, new, most_rows):
    hunks = list(difflib.unified_diff(old, new, "a/x", "b/x", lineterm="", n=1))
    shown = []
    for row in rows_of("\n".join(["diff --git a/x b/x", *hunks, ""]), most_rows):
        if "continued" in row.classes:
            shown[-1][2] += row.text_content()
        else:
            shown.append([old if "removed" in row.classes else new, int(row.get("data-line")), row.text_content()])
    assert [text for _, _, text in shown] == [line[1:] for line in hunks[2:] if not line.startswith("@@")]
    assert all(file[number - 1] == text for file, number, text in shown)


def test_windows_line_endings_are_marked_only_where_they_differ():
    assert "CR" not in render_lines("@@ -1 +1 @@\n-a\r\n+b\r\n", 0, 9, 99).html
    assert ">CR<" in render_lines("@@ -1 +1 @@\n-a\n+a\r\n", 0, 9, 99).html
