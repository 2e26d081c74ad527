"""The check of templates can fail. A short fault run may meet no minute's end, so these histories are written out."""

from collections import defaultdict
from types import SimpleNamespace

import pytest

from tests.faults.calls import Call
from tests.faults.replay import Task
from tests.faults.schedules import Schedules


def findings(copies_at, copy_state):
    """Of a template that was made in the first minute, and a history that ends in the third."""
    found, tasks = [], defaultdict(lambda: Task(state=copy_state))
    schedules = Schedules(tasks, lambda _promise, what, _evidence: found.append(what))
    making = Call("Owner", "create_task", {"repeat": "* * * * *"})
    schedules.apply(SimpleNamespace(at=1, type="created", task="T-1", data={}), making)
    for at in copies_at:
        schedules.apply(SimpleNamespace(at=at, type="created", task=f"T-{at}", data={"copyOf": "T-1"}), None)
    schedules.apply(SimpleNamespace(at=170, type="commented", task="T-1", data={}), None)
    schedules.require_due_copies()
    return found


@pytest.mark.parametrize(
    ("copies_at", "copy_state", "expected"),
    [
        ([60, 121], "done", []),
        ([60], "todo", []),
        ([60, 61, 121], "done", ["a template made a copy that was not due"]),
        ([60, 121], "todo", ["a template made a copy that was not due"]),
        ([60], "done", ["a template missed its time"]),
    ],
)
def test_a_template_must_make_one_copy_a_minute_while_its_copies_get_finished(copies_at, copy_state, expected):
    assert findings(copies_at, copy_state) == expected
