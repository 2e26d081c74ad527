import pytest

from app.db.sql import database
from app.notify import notices
from tests.patches.test_patches import Runner


@pytest.fixture
def runner(team):
    runner = Runner(team.agent("Relay", may_relay=True))
    runner.start(team.task())
    return runner


def request(runner, request_id="first", action="rm -r build"):
    asked = {"requestId": request_id, "tool": "Bash", "action": action}
    return runner.agent.request_permission(runnerKey=runner.key, leaseToken=runner.lease, **asked)


def test_a_persons_answer_allows_one_request_once(team, owner, runner):
    item = request(runner)["questionId"]
    assert request(runner) == {"ok": True, "questionId": item, "answered": False} and team.state("T-1") == "waiting"
    owner.resolve_item(itemId=item, answer="Allow once")
    assert not request(runner, "other", "rm -r build ")["answered"]
    assert request(runner)["allowed"] and request(runner)["allowed"]
    assert not request(runner, "second")["answered"]


def test_a_typed_answer_allows_it_in_any_letter_case(owner, runner):
    owner.resolve_item(itemId=request(runner)["questionId"], answer="allow once")
    assert request(runner)["allowed"]


def test_a_plain_answer_is_not_left_for_the_agent_to_read(team, owner, runner):
    owner.resolve_item(itemId=request(runner)["questionId"], answer="Deny")
    assert request(runner)["allowed"] is False
    assert "answers" not in runner.agent.report_progress(leaseToken=runner.lease)
    runner.complete()
    assert runner.submit() == "done"


@pytest.mark.parametrize(
    "answer, allowed",
    [({"answer": "Allow once, if it is empty"}, False), ({"answer": "Allow once", "note": "Then stop."}, True)],
)
def test_a_persons_own_words_reach_the_agent(owner, runner, answer, allowed):
    owner.resolve_item(itemId=request(runner)["questionId"], **answer)
    assert request(runner)["allowed"] == allowed
    (heard,) = runner.agent.report_progress(leaseToken=runner.lease)["answers"]
    assert heard["answer"] == "\n\n".join(answer.values())


@pytest.mark.parametrize("may_relay", [True, False], ids=["relayed", "closed by the agent"])
def test_an_agents_word_allows_nothing(team, may_relay):
    runner = Runner(team.agent(may_relay=may_relay))
    runner.start(team.task())
    runner.agent.submit_answer(questionId=request(runner)["questionId"], answer="Allow once")
    assert (request(runner)["answered"], request(runner)["allowed"]) == (True, False)


def test_a_question_that_only_looks_like_a_request_allows_nothing(owner, runner):
    asked = {"question": "Allow Bash?\nrm -r build", "options": ["Allow once", "Deny"]}
    owner.resolve_item(
        itemId=runner.agent.request_input(leaseToken=runner.lease, **asked)["questionId"], answer="Allow once"
    )
    assert not request(runner)["answered"]


def test_an_answer_that_comes_after_the_run_is_good_for_the_next(owner, runner):
    item = request(runner)["questionId"]
    runner.agent.release_task(leaseToken=runner.lease)
    owner.resolve_item(itemId=item, answer="Allow once")
    runner.start("T-1")
    assert request(runner, "again")["allowed"]


def test_all_of_a_command_is_shown_and_a_notification_cannot_allow_it(team, runner):
    item = request(runner, action="echo \u202e" + "x" * 5000 + "; rm -r ~")["questionId"]
    assert team.inbox()[0]["permission"]["action"] == "echo \ufffd" + "x" * 5000 + "; rm -r ~"
    with database() as sql:
        assert notices.load(sql, [item])[0].options == []
