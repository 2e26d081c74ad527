"""A patch that a person accepted lands only if they were shown its real diff."""

import pytest

from app.cli.patches.sending import diff_parts
from tests.cli.landing import clones
from tests.cli.landing.clones import landed
from tests.cli.landing.test_landing import accept
from tests.patches.test_patches import get
from tests.steps import item_of

LIES = {
    "text": lambda file: file | {"diff": file["diff"].replace("poison", "pepper")},
    "path": lambda file: file | {"path": "notes"},
    "binary": lambda file: file | {"binary": True},
}


def lying(lie):
    return lambda *given: [part | {"files": list(map(lie, part["files"]))} for part in diff_parts(*given)]


@pytest.mark.parametrize("is_swapped_back", [False, True])
def test_a_false_diff_goes_back_to_review_with_the_real_one(
    clone,
    land,
    team,
    agent,
    repository,
    monkeypatch,
    is_swapped_back,
):
    tasks, real = [], {}
    for name, lie in LIES.items():
        monkeypatch.setattr(clones, "diff_parts", lying(lambda file, lie=lie: lie(real.setdefault(file["path"], file))))
        tasks.append(clone.patch(fields={"needsReview": True}, **{name: "poison\n"}))
        assert accept(team, tasks[-1]) == "landing"
    if is_swapped_back:
        started = agent.start_landing(runnerKey=clone.key)
        held = {"runnerKey": clone.key, "landingId": started["landingId"]}
        for patch, file in zip(started["patches"], real.values(), strict=True):
            agent.replace_diff(runId=patch["runId"], files=[file], **held)
        agent.finish_landing(**held)
    land()
    assert (landed(repository), [item_of(team, task)["reasons"] for task in tasks]) == ([], [["brings_more"]] * 3)
    assert "+poison" in get(agent, f"/tasks/{tasks[0]}/diff").text
    for task in tasks:
        accept(team, task)
    land()
    assert landed(repository) == tasks
