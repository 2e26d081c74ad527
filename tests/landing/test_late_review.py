"""What a person says once the agent has gone still stops its work from reaching the trunk."""

import pytest

from tests.files.samples import attach
from tests.landing.test_line import Lander, settle
from tests.patches.test_patches import BASE, HEAD
from tests.steps import item_of


@pytest.fixture
def lander(agent):
    return Lander(agent)


@pytest.mark.parametrize("way", ["comment", "brief", "file", "task", "project", "parent's project"])
def test_a_persons_word_takes_a_landing_task_to_review_and_accepting_puts_it_back(team, owner, lander, way):
    owner.create_project(name="Api"), owner.create_project(name="Prod", needsReview=True)
    parent = team.task(projectId="Api")
    lander.finish(task := team.task(parentId=parent))
    lander.take()
    {
        "comment": lambda: owner.add_comment(id=task, body="Wait."),
        "brief": lambda: owner.update_task(id=task, scope="Only the menu."),
        "file": lambda: attach(owner, task, "spec.txt", b"Like this."),
        "task": lambda: owner.update_task(id=task, needsReview=True),
        "project": lambda: owner.update_project(projectId="Api", needsReview=True),
        "parent's project": lambda: owner.update_task(id=parent, projectId="Prod"),
    }[way]()
    reason = way.split()[-1] if way.endswith(("task", "project")) else "unread_comment"
    assert (item_of(team, task)["reasons"], lander.refusal()) == ([reason], "withdrawn")
    assert (settle(team, task), lander.take()) == ("landing", [task])
    owner.update_task(id=task, priority="high")
    lander.report_landed()
    assert (team.state(task), team.inbox()) == ("done", [])


def test_an_agents_comment_stops_no_landing(team, agent, lander):
    lander.finish(task := team.task())
    agent.add_comment(id=task, body="Wait.")
    assert team.state(task) == "landing"


def test_a_comment_that_comes_as_the_trunk_moves_is_still_put_to_a_person(team, owner, lander):
    lander.finish(task := team.task())
    owner.add_comment(id=task, body="Wait.")
    lander.report_landed()
    review, alert = team.inbox()
    assert (review["unreadComments"][0]["body"], alert["title"]) == ("Wait.", f"{task} landed after it was withdrawn")
    assert owner.resolve_item(itemId=review["id"], verdict="accept")["state"] == "done"


@pytest.mark.parametrize("way", ["comment", "conflict"])
def test_a_step_that_is_approved_twice_keeps_both_notes(team, owner, agent, lander, way):
    lander.complete(task := team.task(needsReview=True), nextStep="Deploy.")
    lander.submit(), settle(team, task, note="After six.")
    if way == "comment":
        owner.add_comment(id=task, body="Wait.")
    else:
        lander.say(conflicts=["menu"]), lander.finish(task)
    settle(team, task, note="Tell support.")
    lander.report_landed()
    briefing = agent.start_task(id=task)["briefing"]
    assert (briefing["approvedStep"], briefing["reworkNote"]) == ("Deploy.", "After six.\n\nTell support.")


@pytest.mark.parametrize("state", ["verifying", "landing"])
def test_stop_still_stops_a_task_whose_agent_has_just_completed(team, owner, lander, state):
    lander.complete(task := team.task())
    if state == "landing":
        lander.submit()
    assert team.state(task) == state
    stopped = owner.stop_task(id=task, reason="Wrong approach.")
    assert (stopped["state"], owner.stop_task(id=task, reason="Wrong approach.")) == ("backlog", stopped)
    assert owner.refused.stop_task(id=task, reason="Again.")["field"] == "id"
    assert (lander.finish(task), lander.started["briefing"]["stops"][0]["reason"]) == ("review", "Wrong approach.")


def test_a_merge_on_github_that_passes_over_a_late_comment_is_reported(team, owner, agent):
    lander = Lander(agent, "pull-request")
    lander.finish(task := team.task())
    news = {"runnerKey": lander.key, "runId": lander.run}
    agent.report_pull_request(published={"number": 1, "url": "https://example.com/pull/1"}, **news)
    assert settle(team, task) == "landing"
    owner.add_comment(id=task, body="Wait.")
    assert agent.report_pull_request(merged={"commit": BASE, "head": HEAD}, **news)["state"] == "done"
    assert ["never read something that a person wrote" in item["message"] for item in team.inbox()] == [True]
