from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import pytest

from app.change import change
from app.db.watchers import Watcher
from tests.steps import ask, at_once, review, start


def test_a_retry_with_a_key_does_nothing_twice(agent):
    replies = at_once(lambda _: agent.create_task(title="Once", idempotencyKey="k"), range(6))
    assert replies == [replies[0]] * 6
    assert len(agent.list_tasks()["tasks"]) == 1


def test_a_key_is_one_callers_for_one_call_for_a_day(agent, rival, clock):
    agent.create_task(title="One", idempotencyKey="k")
    assert agent.refused.create_task(title="Two", idempotencyKey="k")["field"] == "idempotencyKey"
    assert rival.create_task(title="One", idempotencyKey="k")["task"]["id"] == "T-2"
    clock.advance(hours=25)
    assert agent.create_task(title="Two", idempotencyKey="k")["task"]["id"] == "T-3"


def test_a_retried_start_returns_its_token_although_none_is_stored(team, agent):
    assert agent.refused.start_task(idempotencyKey="k")["code"] == "nothing_ready"
    team.task(), team.task()
    first = agent.start_task(idempotencyKey="k")
    assert agent.start_task(idempotencyKey="k") == first
    assert "lt_" not in str(team.rows("SELECT reply FROM idempotency_keys WHERE workspace_id = %(ws)s"))


@pytest.fixture
def waiting(monkeypatch):
    """Starts a long poll, and returns its future once it is really waiting."""
    began, wait = Event(), Watcher.wait
    monkeypatch.setattr(Watcher, "wait", lambda *arguments: began.set() or wait(*arguments))

    def begin(client, operation, **arguments):
        began.clear()
        future = pool.submit(client.attempt, operation, waitSeconds=50, **arguments)
        assert began.wait(30)
        return future

    with ThreadPoolExecutor() as pool:
        yield begin


def test_a_waiting_agent_gets_the_task_that_arrives(team, agent, waiting):
    poll = waiting(agent, "start_task")
    task = team.task()
    assert poll.result(20)["task"]["id"] == task


def test_a_start_with_a_title_waits_for_its_project_to_resume(agent, owner, waiting):
    owner.create_project(name="Api"), owner.pause(projectId="Api")
    poll = waiting(agent, "start_task", title="Fix the menu", projectId="Api")
    owner.resume(projectId="Api")
    assert poll.result(20)["task"]["id"] == "T-1"


def test_a_waiting_agent_hears_its_answer(team, agent, owner, waiting):
    token = start(agent, team.task())
    poll = waiting(agent, "request_input", leaseToken=token, question="Which?", idempotencyKey="k")
    owner.resolve_item(itemId=team.inbox()[0]["id"], answer="That.")
    assert poll.result(20)["answer"] == "That."
    assert agent.request_input(leaseToken=token, question="Which?", idempotencyKey="k") == poll.result()


def test_get_my_work_waits_for_something_new(team, agent, owner, waiting):
    question = ask(agent, start(agent, team.task()))
    poll = waiting(agent, "get_my_work")
    owner.resolve_item(itemId=question, answer="That.")
    assert poll.result(20)["followUps"][0]["answers"][0]["answer"] == "That."


def test_a_waiting_agent_starts_when_the_inbox_has_room(team, agent, owner, waiting):
    _, item = review(team, agent, {"reviewMinutes": 45})
    task = team.task()
    poll = waiting(agent, "start_task")
    owner.resolve_item(itemId=item, verdict="accept")
    assert poll.result(20)["task"]["id"] == task


def test_a_waiter_whose_token_was_revoked_gets_nothing(team, agent, waiting):
    poll = waiting(agent, "start_task")
    with change(team.dibs) as c:
        c.defer("DELETE FROM tokens WHERE actor_id = %(id)s", id=agent.id)
    task = team.task()
    assert (poll.result(20)["code"], team.state(task)) == ("unauthorized", "todo")


def test_a_waiter_that_hung_up_claims_nothing(team, agent, waiting):
    gone = Event()
    poll = waiting(replace(agent, caller=replace(agent.caller, hung_up=gone.is_set)), "start_task")
    gone.set()
    task = team.task()
    assert (poll.result(20)["code"], team.state(task)) == ("nothing_ready", "todo")


def test_a_wait_ends_with_the_plain_answer(agent):
    assert agent.refused.start_task(waitSeconds=0.05)["code"] == "nothing_ready"
