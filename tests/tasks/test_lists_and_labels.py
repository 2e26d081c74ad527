import pytest


@pytest.mark.parametrize(("written", "asked"), [("Frontend", "frontend"), ("größe", "GRÖßE"), ('A "b"', 'a "B"')])
def test_labels_match_in_any_case_and_keep_their_spelling(team, agent, written, asked):
    task = team.task(labels=[written, asked])
    assert [each["labels"] for each in agent.list_tasks(labels=[asked])["tasks"]] == [[written]]
    assert agent.start_task(labels=[asked])["task"]["id"] == task


@pytest.mark.parametrize("sent", ["a/, b/", "['a/', 'b/']", '["a/", "b/"]', "[a/, b/]", ["a/, b/"]])
def test_a_list_sent_as_text_has_each_of_its_entries(team, agent, sent):
    task = agent.create_task(title="Both", labels=sent, resources=sent)["task"]
    assert task["labels"] == task["resources"] == ["a/", "b/"]
    agent.start_task(id=task["id"])
    assert agent.refused.start_task(id=team.task(resources=["b/"]))["code"] == "resource_conflict"


def test_brackets_and_globs_that_are_no_list_stay_as_written(agent):
    task = agent.create_task(title="Odd", labels="[WIP]", resources="src/{a,b}/, [id]/page.tsx")["task"]
    assert (task["labels"], task["resources"]) == (["[WIP]"], ["src/{a,b}/", "[id]/page.tsx"])
