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


def shown(text):
    return markdown(text).striptags()


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"{'  ' * depth}- item\n" for depth in range(12)) + "\nWARNING",
        "".join(f"{'  ' * depth}- item\n" for depth in range(30)) + "  " * 30 + "- WARNING",
        ">" * 40 + " WARNING",
        "<!-- WARNING -->",
        "<details><summary>Fine</summary>WARNING</details>",
        "[//]: # (WARNING)",
        "[WARNING]: https://example.com",
        "[a]\n\n[a]: https://example.com\n[a]: https://example.com 'WARNING'",
        "[fine](https://example.com 'WARNING')",
        "[](https://example.com/WARNING)",
        "[fine](WARNING:x)",
        "[fine](<a WARNING>)",
        "![WARNING](https://example.com/a.png)",
        "| a |\n|---|\n| fine | WARNING |",
        "```text WARNING\nfine\n```",
        "[" * 30 + "WARNING",
        "Fine" + "".join(chr(0xE0000 + ord(letter)) for letter in "WARNING"),
    ],
    ids=range(17),
)
def test_nothing_that_was_written_is_hidden(text):
    assert "WARNING" in shown(text)


PIECES = [
    "\n",
    "\n\n",
    " ",
    "    ",
    "- ",
    "> " * 9,
    "- " * 5,
    "|",
    "|-|\n",
    "```",
    "[",
    "]",
    "]: ",
    "(",
    ")",
    "'",
    "*",
    "<!--",
]


@given(st.lists(st.sampled_from([*PIECES, "word", "word"]), max_size=25))
def test_every_word_is_shown_however_the_text_is_marked_up(pieces):
    text = "".join(f"w{n}x" if piece == "word" else piece for n, piece in enumerate(pieces))
    assert set(re.findall(r"w\d+x", text)) <= set(re.findall(r"w\d+x", shown(text)))


@pytest.mark.parametrize(
    "text",
    [
        ("|a" * 250 + "|\n" + "|-" * 250 + "|\n" + "b\n" * 260 + "\n") * 6,
        "[a]: https://example.com/" + "x" * 20_000 + "\n\n" + "[a] " * 5000,
        "[a]: https://example.com/ '" + "x" * 20_000 + "'\n\n" + "[a] " * 5000,
    ],
    ids=["padded table", "repeated address", "repeated title"],
)
def test_a_page_grows_in_proportion_to_its_text(text):
    assert len(markdown(text)) < 10 * len(text)


def test_ordinary_tables_references_numbers_and_flags_still_render():
    assert markdown("| a | b | c |\n|---|---|---|\n| 1 |\n| 1 | 2 | 3 |").count("<td>") == 6
    assert '<a href="https://example.com" rel="noopener noreferrer nofollow">the docs</a>' in markdown(
        "See [the docs][1].\n\n[1]: https://example.com"
    )
    assert re.findall(r'value="(\d+)"', markdown("1. a\n1. b\n2. c\n42. tests fail")) == ["42"]
    scotland = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
    assert shown(scotland) == scotland


def test_text_that_would_take_quadratic_time_is_shown_plain():
    assert markdown(">a\nb\n>#\nc\n" * 500).startswith("<pre><code>&gt;a")


def test_items_that_are_nested_too_deep_keep_their_own_lines():
    assert "item-" not in markdown("".join(f"{'  ' * depth}- item\n" for depth in range(11)))
