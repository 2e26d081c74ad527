"""What a person changes after a run was briefed is handed to it, or its receipt stops for review."""

import pytest

from tests.patches.test_patches import Runner
from tests.steps import item_of, start

CHANGES = {
    "description": lambda owner, task: owner.update_task(id=task, description="Leave the soup."),
    "stopping point": lambda owner, task: owner.update_task(id=task, stopAt="Leave the soup."),
    "instructions": lambda owner, task: owner.update_project(projectId="Menu", instructions="Leave the soup."),
    "file": lambda owner, task: owner.attach_file(id=task, name="Leave the soup.txt", text="Please."),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_persons_change_is_handed_over_or_stops_the_work(team, owner, agent, change):
    owner.create_project(name="Menu")
    heard, unheard = team.task(projectId="Menu"), team.task(projectId="Menu")
    leases = {task: start(agent, task) for task in (heard, unheard)}
    for task in leases:
        CHANGES[change](owner, task)
    (comment,) = agent.report_progress(leaseToken=leases[heard])["comments"]
    assert (comment["byKind"], "Leave the soup." in comment["body"]) == ("person", True)
    states = [agent.complete_task(leaseToken=lease, outcome="Done.")["state"] for lease in leases.values()]
    assert (states, item_of(team, unheard)["reasons"]) == (["done", "review"], ["unread_comment"])


def test_a_change_while_the_check_runs_stops_the_work(team, owner, agent):
    runner = Runner(agent)
    runner.complete(task := team.task())
    owner.update_task(id=task, title="Leave the soup")
    assert runner.submit() == "review"


def test_filing_an_agents_edit_and_an_edit_before_the_start_are_no_news(team, owner, agent):
    owner.update_task(id=(task := team.task()), description="Before.")
    lease = start(agent, task)
    owner.update_task(id=task, priority="high", description="Before.")
    agent.update_task(id=task, description="Mine.", leaseToken=lease)
    assert agent.complete_task(leaseToken=lease, outcome="Done.")["state"] == "done"
    assert "comments" not in owner.fetch(id=task)
