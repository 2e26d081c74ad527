import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.tasks.rules.resources import resource_key
from tests.steps import start


def overlap(one, other):
    first, second = resource_key(one), resource_key(other)
    return first.startswith(second) or second.startswith(first)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("src/billing/", "src/billing/tax.py", True),
        ("src/billing", "./src//billing/", True),
        ("src/billing", "src/billing-old", False),
        ("src/bill*", "src/auth/login.py", True),
        ("src/**/*.py", "docs/a.md", False),
        ("*.md", "src/a.py", True),
        ("src\\billing", "src/billing/a", True),
        ("db:test", "db:test", True),
        ("db:test", "db:test2", False),
        ("db:test", "*.md", False),
    ],
)
def test_overlap_is_by_whole_segments(one, other, expected):
    assert overlap(one, other) is expected


paths = st.lists(st.sampled_from(["a", "ab", "b", "a.b"]), min_size=1, max_size=3)


@given(paths, paths)
def test_paths_overlap_exactly_when_one_contains_the_other(one, other):
    shared = min(len(one), len(other))
    assert overlap("/".join(one), "/".join(other)) == (one[:shared] == other[:shared])


def test_a_held_resource_is_refused_within_its_project_until_freed(team, agent, rival):
    agent.create_project(name="Elsewhere")
    holder, wanting = team.task(resources=["src/billing/"]), team.task(resources=["src/billing/tax.py"])
    token = start(agent, holder)
    refusal = rival.refused.start_task(id=wanting)
    assert (refusal["code"], refusal["heldBy"], refusal["resource"]) == ("resource_conflict", holder, "src/billing/")
    start(rival, team.task(resources=["src/"], projectId="Elsewhere"))
    agent.release_task(leaseToken=token)
    start(rival, wanting)


def test_a_run_cannot_edit_its_way_into_a_held_resource(team, agent, rival):
    start(agent, team.task(resources=["db:test"]))
    task = team.task()
    refusal = rival.refused.update_task(id=task, resources=["db:test"], leaseToken=start(rival, task))
    assert (refusal["code"], rival.fetch(id=task).get("resources")) == ("resource_conflict", None)
