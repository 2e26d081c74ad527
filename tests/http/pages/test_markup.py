import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.http.pages.markup import markdown, ticked, unticked
from app.http.pages.widgets import is_web_address


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "![tracker](https://example.com/pixel.png)",
        "[click](javascript:alert(1))",
        "[click](data:text/html,x)",
        '<button form="ticks" name="tick" value="0">',
        '- [ ] "><img src=x>',
    ],
)
def test_markdown_runs_and_loads_nothing(text):
    tags = re.sub(r'aria-label="[^"]*"', "", markdown(text))
    assert not re.search(r'<script|<img|href="(javascript|data)|<button form', tags)


def test_addresses_become_links_and_file_names_do_not():
    assert re.findall(r'href="([^"]*)"', markdown("See https://example.com/a and setup.py")) == [
        "https://example.com/a"
    ]


def test_task_ids_become_links_outside_code_and_links():
    html = markdown("<T-1> `T-2` [T-3](https://example.com) UTF-8 XT-4")
    assert re.findall(r'href="([^"]*)"', html) == ["/tasks/T-1", "https://example.com"]


def test_a_box_in_code_or_escaped_is_only_text():
    text = "```\n- [ ] code\n```\n- \\[ ] escaped\n- [x](https://example.com)"
    assert "tick" not in markdown(text, "form")
    assert all(ticked(text, line, True) == text for line in range(-1, 7))


LINES = ["- [ ] a", "* [x] b [ ] c", "  - [X] d", "1. [ ] **e**", "> - [ ] f", "```", "", "text [ ]", "- plain\u2028"]


@given(st.lists(st.sampled_from(LINES), max_size=8), st.sampled_from(["\n", "\r\n", "\r"]))
def test_pressing_a_box_changes_that_box_alone(lines, line_end):
    def boxes(text):
        return {
            int(line): name == "untick" for name, line in re.findall(r'name="(\w+)" value="(\d+)"', markdown(text, "f"))
        }

    text = line_end.join(lines)
    for line, done in boxes(text).items():
        after = ticked(text, line, not done)
        assert boxes(after) == boxes(text) | {line: not done}
        assert unticked(after) == unticked(text)


@pytest.mark.parametrize("uri", ["javascript:alert(1)", "//example.com", " https://x", "https://", "file:///etc", None])
def test_only_web_addresses_are_evidence_links(uri):
    assert not is_web_address(uri)
    assert is_web_address("HTTPS://example.com/pull/1?x=1#y")
