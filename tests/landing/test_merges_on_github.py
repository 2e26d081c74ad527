"""Where a merge on GitHub sends a task, by the server's calls alone."""

import pytest

from tests.landing.test_line import Lander, settle
from tests.patches.test_patches import BASE, FAILED, HEAD


@pytest.fixture
def lander(agent):
    return Lander(agent, "pull-request")


def report(lander, **news):
    lander.agent.report_pull_request(published={"number": 1, "url": "https://example.com/1"}, **lander.own)
    return lander.agent.report_pull_request(**news, **lander.own)["state"]


def merge(lander):
    return report(lander, merged={"commit": BASE, "head": HEAD})


@pytest.mark.parametrize(
    "fields",
    [{"needsReview": True}, {"projectId": "Prod"}, {"verification": [{"type": "human_checklist", "items": ["Taste"]}]}],
)
def test_it_settles_a_review_that_a_person_asked_for_and_approves_no_step(team, owner, agent, lander, fields):
    owner.create_project(name="Prod", needsReview=True)
    dependent = team.task(dependsOn=[task := team.task(**fields)])
    lander.complete(task, nextStep="Deploy.")
    assert (lander.submit(), merge(lander), team.inbox()) == ("review", "done", [])
    assert agent.start_task()["task"]["id"] == dependent


def test_it_settles_work_that_was_sent_back_and_done_again(team, lander):
    lander.finish(task := team.task())
    settle(team, task, "rework", note="Add soup.")
    assert (lander.finish(task), report(lander, failedCheck=FAILED[0])) == ("review", "todo")
    assert (merge(lander), team.inbox()) == ("done", [])


@pytest.mark.parametrize("way", ["rework", "retry"])
def test_a_note_that_a_person_sent_it_back_with_still_reaches_an_agent(team, agent, lander, way):
    task = team.task()
    for _ in range(3 * (way == "retry")):
        lander.finish(task)
        report(lander, failedCheck=FAILED[0])
    if way == "rework":
        lander.finish(task)
    settle(team, task, way, note="Add soup.")
    assert (merge(lander), team.inbox()[0]["title"]) == ("todo", f"{task} was merged on GitHub")
    assert agent.start_task(id=task)["briefing"]["reworkNote"] == "Add soup."


def test_a_person_is_told_of_requested_changes_that_it_passed_over(team, lander):
    lander.finish(team.task())
    report(lander, changesRequested={"note": "Add soup.", "ids": ["review 1"]})
    assert merge(lander) == "done" and team.inbox()[0]["message"].endswith("Add soup.")


def test_a_person_is_told_of_a_comment_that_it_passed_over(team, owner, lander):
    lander.complete(task := team.task())
    owner.add_comment(id=task, body="Wait.")
    lander.submit()
    assert merge(lander) == "done" and "never read" in team.inbox()[0]["message"]


def test_a_person_is_told_of_a_comment_that_was_written_during_the_review(team, owner, lander):
    lander.finish(task := team.task())
    owner.add_comment(id=task, body="Wait.")
    assert merge(lander) == "done"
    assert ["never read" in item["message"] for item in team.inbox()] == [True]


def test_a_person_is_told_that_it_passed_over_a_subtask_that_needs_them(team, owner, lander):
    lander.complete(task := team.task())
    subtask = team.task(parentId=task, needsReview=True)
    assert (lander.submit(), merge(lander)) == ("review", "done")
    assert [f"waiting for {subtask}" in item["message"] for item in team.inbox()] == [True]
