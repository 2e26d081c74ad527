import pytest

from tests.steps import ask, finish, item_of, start


def test_a_receipt_without_evidence_finishes_the_task(team, agent, owner):
    task = team.task()
    assert finish(agent, task, outcome="It works.")["state"] == "done"
    assert owner.fetch(id=task)["receipt"] == {"outcome": "It works."}


def test_odd_artifacts_are_kept_not_refused(team, agent, owner):
    task = team.task()
    odd = ["https://example.com/a", {"type": "PR", "url": "x", "httpStatus": "OK"}, {"sha": "abc"}, 7, None, [1]]
    finish(agent, task, artifacts=[*odd, {"kind": "url", "uri": "u", "http_status": "200"}], notDone="The docs.")
    receipt = owner.fetch(id=task)["receipt"]
    assert receipt["artifacts"] == [
        {"kind": "url", "uri": "https://example.com/a"},
        {"kind": "pr", "uri": "x"},
        {"kind": "other", "uri": '{"sha":"abc"}'},
        {"kind": "other", "uri": "7"},
        {"kind": "other", "uri": "[1]"},
        {"kind": "url", "uri": "u", "httpStatus": 200},
    ]
    assert receipt["notDone"] == ["The docs."]


@pytest.mark.parametrize(
    ("fields", "receipt", "reason"),
    [
        ({"needsReview": True}, {}, "task"),
        ({"needsReview": True}, {"needsReview": False}, "task"),
        ({"projectId": "Strict"}, {}, "project"),
        ({}, {"needsReview": True}, "receipt"),
        ({"verification": [{"type": "human_checklist", "items": ["Looks right"]}]}, {}, "checklist"),
    ],
)
def test_review_can_be_asked_for_anywhere(team, agent, owner, fields, receipt, reason):
    owner.create_project(name="Strict", needsReview=True)
    task = team.task(**fields)
    assert finish(agent, task, **receipt)["state"] == "review"
    assert item_of(team, task)["reasons"] == [reason]


def test_an_open_question_is_folded_into_the_review(team, agent):
    task = team.task()
    token = start(agent, task)
    ask(agent, token, "Red or blue?")
    assert agent.complete_task(leaseToken=token, outcome="Chose red.")["state"] == "review"
    item = item_of(team, task)
    assert (item["kind"], item["openQuestions"]) == ("review", [{"question": "Red or blue?"}])


@pytest.mark.parametrize(("call", "state"), [("get_my_work", "review"), ("report_progress", "done")])
def test_an_answer_counts_as_collected_only_under_the_lease(team, agent, owner, call, state):
    token = start(agent, team.task())
    owner.resolve_item(itemId=ask(agent, token), answer="Blue.")
    assert "Blue." in str(agent.expect(True, call, **({"leaseToken": token} if state == "done" else {})))
    assert agent.complete_task(leaseToken=token, outcome="Chose.")["state"] == state


def test_completing_twice_returns_the_first_result(team, agent, owner):
    task = team.task(needsReview=True)
    token = start(agent, task)
    first = agent.complete_task(leaseToken=token, outcome="Done.", usage={"costUsd": 0.1, "tokens": 5})
    owner.resolve_item(itemId=item_of(team, task)["id"], verdict="accept")
    assert agent.complete_task(leaseToken=token, outcome="Done.", usage={"tokens": 5, "costUsd": 0.1}) == first
    assert team.history(task).count("completed") == 1
    assert agent.refused.complete_task(leaseToken=token, outcome="Another story.")["reason"] == "completed"


def test_expired_holder_cannot_complete_but_its_text_is_kept(team, agent, owner, clock):
    task = team.task()
    token = start(agent, task)
    clock.advance(minutes=21)
    for _ in range(2):
        refusal = agent.refused.complete_task(leaseToken=token, outcome="Finished late.")
    assert (refusal["code"], refusal["reason"]) == ("lease_lost", "lock_expired")
    assert "start_task" in refusal["hint"]
    seen = owner.fetch(id=task)
    assert (seen["state"], seen["lateReceipt"]) == ("todo", {"outcome": "Finished late."})
    assert team.history(task) == ["created", "started", "expired", "late_receipt"]


@pytest.mark.parametrize(("field", "value"), [("id", "T-2"), ("runId", "r_0000000000000000"), ("leaseToken", "lt_x")])
def test_what_is_sent_beside_the_token_must_match_it(team, agent, field, value):
    token = start(agent, team.task())
    assert agent.refused.complete_task(**{"leaseToken": token, "outcome": "Done.", field: value})["field"] == field


def test_releasing_frees_the_task_and_can_be_repeated(team, agent, rival):
    task = team.task()
    token = start(agent, task)
    first = agent.release_task(leaseToken=token, note="Over to you.")
    assert first["state"] == "todo"
    assert agent.refused.report_progress(leaseToken=token)["reason"] == "released"
    assert rival.start_task()["briefing"]["previousRun"]["notes"] == ["Over to you."]
    assert agent.release_task(leaseToken=token, note="Over to you.") == first
    assert team.state(task) == "doing"


def test_learnings_reach_the_briefing_of_a_related_task(team, agent):
    finish(agent, team.task(), learnings=[{"trigger": "billing migrations", "content": "Lock the ledger first."}])
    briefing = agent.start_task(id=team.task("Add a billing column"))["briefing"]
    assert [each["content"] for each in briefing["memory"]] == ["Lock the ledger first."]


def test_an_agent_is_told_that_completing_withdrew_its_question(team, agent):
    token = start(agent, team.task())
    ask(agent, token, "Red or blue?")
    assert "question was withdrawn" in agent.complete_task(leaseToken=token, outcome="Chose red.")["hint"]


def test_an_agent_is_told_when_nobody_will_be_asked_about_its_next_step(team, agent):
    def hint(**receipt):
        return agent.complete_task(leaseToken=start(agent, team.task()), outcome="Built.", **receipt)["hint"]

    assert "Nobody has been asked" in hint(nextStep="Deploy.")
    assert "Nobody has been asked" not in hint(nextStep="Deploy.", needsReview=True)
