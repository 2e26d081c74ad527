import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.core.refusals import Refusal
from app.core.replies import MAX_CHARACTERS, fitted
from app.dispatch import OPERATIONS


def test_sloppy_arguments_are_understood(agent):
    task = agent.create_task(
        title='["looks like JSON"]',
        description="null",
        column_id="TODO",
        priority="High",
        labels='["a", "b"]',
        resources="[draft] notes",
        dueAt="",
        parentId=None,
        estimate_minutes="15",
        needsReview="true",
        verification='[{"type": "HTTP", "url": "https://example.com", "status": "200", "quote": null}]',
    )["task"]
    assert task == {
        "id": "T-1",
        "title": '["looks like JSON"]',
        "state": "todo",
        "columnId": "todo",
        "version": 1,
        "priority": "high",
        "labels": ["a", "b"],
        "resources": ["[draft] notes"],
        "estimateMinutes": 15,
        "needsReview": True,
        "verification": [{"type": "http", "url": "https://example.com", "status": 200}],
    }
    assert agent.update_task(id=1, title="null")["task"]["title"] == "null"


def test_an_unknown_argument_names_the_nearest_known_one(agent):
    refusal = agent.refused.create_task(title="T", priorty="high")
    assert (refusal["code"], refusal["field"], refusal["hint"]) == (
        "invalid_input",
        "priorty",
        "Did you mean priority?",
    )


def test_an_argument_like_none_of_them_gets_the_list_instead_of_a_wild_guess(agent):
    hint = agent.refused.report_progress(id="T-1")["hint"]
    assert hint == "The arguments are leaseToken, note, branch."


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"title": "a\x00b"}, "title"),
        ({"title": "\ud800"}, "title"),
        ({"title": "   "}, "title"),
        ({"title": {"a": 1}}, "title"),
        ({"labels": ["ok", "\x00"]}, "labels.1"),
        ({"labels": '["\\u0000"]'}, "labels.0"),
        ({"\ud800": 1}, "?"),
        ({"estimateMinutes": 10**30}, "estimateMinutes"),
        ({"estimateMinutes": float("nan")}, "estimateMinutes"),
        ({"parentId": 10**30}, "parentId"),
        ({"dueAt": "next week"}, "dueAt"),
        ({"dueAt": "0001-01-01T00:00+14:00"}, "dueAt"),
        ({"columnId": "Todo", "column_id": "Done"}, "columnId"),
        ({"verification": [{"type": "http"}]}, "verification.0"),
    ],
)
def test_bad_input_names_its_field(agent, arguments, field):
    refusal = agent.refused.create_task(**({"title": "T"} | arguments))
    assert (refusal["code"], refusal["field"]) == ("invalid_input", field)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(exclude_categories=[]), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=500)
@given(st.sampled_from(sorted(OPERATIONS)), st.data())
def test_any_arguments_parse_or_are_refused_in_a_reply_that_fits(name, data):
    model = OPERATIONS[name].args
    names = st.sampled_from([*model.model_fields, "other"])
    try:
        assert isinstance(model.parse(data.draw(st.dictionaries(names, json_values, max_size=3))), model)
    except Refusal as refusal:
        assert refusal.fields["field"]
        assert len(fitted(refusal.reply())[1]) < MAX_CHARACTERS
