import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.cli.connect.json_settings import JsonSettings

awkward = st.text(alphabet='ab/*,"\\{}[]:é\n', max_size=6)
values = st.recursive(
    st.integers() | st.booleans() | awkward,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(awkward, inner, max_size=3),
    max_leaves=8,
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.dictionaries(awkward, values, min_size=1, max_size=3), values, st.sampled_from([None, 2, 4, "\t"]))
def test_adding_changes_only_that_value_and_dropping_restores_every_byte(original, value, indent):
    original["hooks"] = {"Stop": ["theirs"]}
    text = json.dumps(original, indent=indent)
    document = JsonSettings(text)
    document.put(("servers", "dibs"), value)
    document.put(("hooks", "Stop", 1), value)
    expected = copy.deepcopy(original) | {"servers": {"dibs": value}, "hooks": {"Stop": ["theirs", value]}}
    assert json.loads(document.text) == expected
    document.drop(("hooks", "Stop", 1))
    document.drop(("servers", "dibs"))
    assert document.text == text


@pytest.mark.parametrize(
    "text",
    [
        '// mine\n{\n  "theme": "dark" // for now\n}\n',
        '{\n  /* "servers": {}, */\n  "url": "http://example.com",\n}\n',
        '\ufeff{\r\n\t"servers": {\r\n\t\t"other": 1\r\n\t}\r\n}',
        "{\n  // nothing yet\n}\n",
    ],
)
def test_comments_line_ends_and_trailing_commas_survive(text):
    document = JsonSettings(text)
    document.put(("servers", "dibs"), {"url": "http://localhost"})
    assert JsonSettings(document.text).get(("servers", "dibs", "url")) == "http://localhost"
    document.drop(("servers", "dibs"))
    assert document.text == text


def test_dropping_a_first_member_keeps_what_was_added_after_it():
    document = JsonSettings('{"list": [\n  1, // one\n  2\n]}')
    document.drop(("list", 0))
    assert document.get(("list",)) == [2]
