import re

import pytest

from app.core.replies import MAX_CHARACTERS, size_of
from tests.steps import finish


def test_a_subtask_is_told_of_its_parent_and_a_parent_of_its_subtasks(team, agent):
    parent = team.task("Whole", description="Why.", doneCheck="It ships.")
    part = team.task("Part", parentId=parent)
    run = agent.start_task(id=part)
    assert run["briefing"]["parent"] == {
        "id": parent,
        "title": "Whole",
        "description": "Why.",
        "doneCheck": "It ships.",
    }
    agent.complete_task(leaseToken=run["leaseToken"], outcome="Built.", notDone=["Docs"])
    assert agent.start_task(id=parent)["briefing"]["subtasks"] == [
        {"id": part, "title": "Part", "state": "done", "outcome": "Built.", "notDone": ["Docs"]}
    ]


def test_a_dependency_says_what_it_left_undone(team, agent):
    finish(agent, first := team.task(), notDone=["Docs"], unknowns=["Windows"])
    (told,) = agent.start_task(id=team.task(dependsOn=[first]))["briefing"]["dependencies"]
    assert (told["notDone"], told["unknowns"]) == (["Docs"], ["Windows"])


def test_what_people_wrote_is_cut_last(team, agent, owner):
    instructions, description = "Rule. " * 600 + "End.", "Why. " * 1500 + "End."
    owner.create_project(name="Shop", instructions=instructions)
    earlier = [team.task() for _ in range(20)]
    for each in earlier:
        finish(agent, each, outcome="x" * 3000)
    task = team.task(projectId="Shop", dependsOn=earlier, description=description)
    owner.add_comment(id=task, body="y" * 3000)
    run = agent.start_task(id=task)
    assert "cut" in run and size_of(run) <= MAX_CHARACTERS
    briefing = run["briefing"]
    assert (briefing["project"]["instructions"], run["task"]["description"]) == (instructions, description)
    assert briefing["comments"][0]["body"] == "y" * 3000
    assert [each["id"] for each in briefing["dependencies"]] == earlier
    assert agent.fetch(id=task)["projectInstructions"] == instructions
    assert agent.complete_task(leaseToken=run["leaseToken"], outcome="Done.")["state"] == "done"


@pytest.mark.parametrize("title", ["Short", "Long " * 100])
def test_fetch_alone_reaches_every_subtask_that_a_briefing_leaves_out(team, owner, agent, title):
    parent = team.task()
    made = owner.bulk_create_tasks(tasks=[{"title": title, "parentId": parent}] * 130)["tasks"]
    assert "fetch" in agent.start_task(id=parent)["briefing"]["moreSubtasks"]
    pages = [agent.fetch(id=parent)]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(agent.fetch(id=parent, cursor=cursor))
    in_text = re.findall(r'"id":"(T-\d+)"', "".join(page["text"] for page in pages))
    listed = [] if "cut" in pages[0] else [each["id"] for each in pages[0]["subtasks"]]
    assert listed + in_text == [task["id"] for task in made]
