import pytest

from tests.steps import ask, finish, item_of, review, start


def test_accepting_finishes_the_task(team, agent, owner):
    task, item = review(team, agent)
    assert owner.resolve_item(itemId=item, verdict="ACCEPT")["state"] == "done"
    assert (team.inbox(), team.history(task)[-1]) == ([], "accepted")


def test_rework_needs_a_note_which_the_next_run_gets(team, agent, owner):
    task, item = review(team, agent)
    assert owner.refused.resolve_item(itemId=item, verdict="rework")["field"] == "note"
    owner.resolve_item(itemId=item, verdict="rework", note="Add a test.")
    assert agent.get_my_work()["followUps"][0]["reworkNote"] == "Add a test."
    agent.release_task(leaseToken=start(agent, task))
    assert agent.start_task()["briefing"]["reworkNote"] == "Add a test."


def test_a_stale_page_cannot_approve_a_newer_receipt(team, agent, owner):
    task, old = review(team, agent, nextStep="Deploy to staging.")
    team.person().resolve_item(itemId=old, verdict="rework", note="No.")
    finish(agent, task, nextStep="Deploy to production.")
    refusal = owner.refused.resolve_item(itemId=old, verdict="accept")
    assert (refusal["code"], refusal["outcome"], refusal["by"]) == ("already_resolved", "rework", "Member")
    assert team.state(task) == "review"


def test_repeating_a_verdict_approves_nothing_twice(team, agent, owner):
    task, item = review(team, agent, nextStep="Deploy.")
    first = owner.resolve_item(itemId=item, verdict="accept")
    finish(agent, task)
    assert owner.resolve_item(itemId=item, verdict="accept") == first
    assert team.state(task) == "done"


def test_later_hides_an_item_until_it_returns(team, agent, owner, clock):
    task, item = review(team, agent)
    owner.resolve_item(itemId=item, verdict="later")
    clock.advance(hours=3, minutes=59)
    assert (team.inbox(), owner.list_inbox()["queueSize"]) == ([], 0)
    assert [each["id"] for each in owner.list_inbox(snoozed=True)["items"]] == [item]
    clock.advance(minutes=2)
    assert (item_of(team, task)["id"], team.history(task)[-2:]) == (item, ["snoozed", "returned"])
    assert team.rows("SELECT FROM outbox WHERE workspace_id = %(ws)s AND kind = 'item_returned'")


def test_dropping_ends_the_run_and_dependents_say_why_they_wait(team, agent, owner):
    task = team.task()
    dependent = team.task(dependsOn=[task])
    token = start(agent, task)
    ask(agent, token, "One?")
    owner.resolve_item(itemId=ask(agent, token, "Two?"), verdict="drop")
    assert (team.state(task), team.inbox()) == ("dropped", [])
    assert agent.refused.report_progress(leaseToken=token)["reason"] == "forced"
    assert agent.refused.start_task(id=dependent)["blockedBy"][0]["state"] == "dropped"


@pytest.mark.parametrize("verdict", ["retry", "done", "answer", None])
def test_a_verdict_must_fit_the_item(team, agent, owner, verdict):
    _, item = review(team, agent)
    assert owner.refused.resolve_item(itemId=item, verdict=verdict)["field"] == "verdict"


def test_only_a_person_settles(team, agent):
    _, item = review(team, agent)
    for caller in (agent, team.agent(may_relay=True), team.person(role="viewer")):
        assert caller.refused.resolve_item(itemId=item, verdict="accept")["code"] == "forbidden"
    assert team.agent(may_relay=True).refused.submit_answer(questionId=item, answer="accept")["field"] == "questionId"


def test_an_item_does_not_change_with_its_task(team, agent, owner):
    task, _ = review(team, agent, {"title": "As it was"})
    before = item_of(team, task)
    owner.update_task(id=task, title="As it is")
    assert item_of(team, task) == before


def test_force_release_tells_the_agent_why(team, agent, owner):
    task = team.task()
    token = start(agent, task)
    assert owner.refused.force_release(id=task)["field"] == "reason"
    first = owner.force_release(id=task, reason="Wrong approach.")
    assert (first["state"], owner.force_release(id=task, reason="Wrong approach.")) == ("todo", first)
    refusal = agent.refused.report_progress(leaseToken=token)
    assert refusal["reason"] == "forced"
    assert "Wrong approach." in refusal["message"]


def test_repeating_a_force_release_spares_the_next_run(team, agent, owner):
    task = team.task()
    force = {"id": task, "reason": "Stop.", "runId": agent.start_task(id=task)["runId"]}
    first = owner.force_release(**force)
    token = start(agent, task)
    assert owner.force_release(**force) == first
    agent.report_progress(leaseToken=token)
