"""A client may give up on a waiting start_task: with a cancellation, or without a word."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from threading import Event

import pytest
import requests
from click.testing import CliRunner

from app.cli.entry import main
from app.db import signals, watchers
from app.db.watchers import Watcher
from app.dispatch import cancel_wait
from tests.steps import review, start


@pytest.fixture
def waiting(monkeypatch):
    """Starts a waiting start_task in this process, and returns its future once it is really waiting."""
    began, wait = Event(), Watcher.wait
    monkeypatch.setattr(Watcher, "wait", lambda *arguments: began.set() or wait(*arguments))

    def begin(client, request_id=None):
        began.clear()
        client = replace(client, caller=replace(client.caller, request_id=request_id))
        future = pool.submit(client.attempt, "start_task", waitSeconds=50)
        assert began.wait(30)
        return future

    with ThreadPoolExecutor() as pool:
        yield begin


@pytest.fixture
def after_wait(agent):
    """The agent, as start_task sees it on the try that follows a wait."""
    return replace(agent, caller=replace(agent.caller, has_waited=True))


def test_a_cancellation_ends_only_that_connections_waits_with_that_id(team, agent, rival, waiting):
    cancelled, same_id = waiting(agent, 7), waiting(agent, 7)
    others = [waiting(agent, 8), waiting(agent, "7"), waiting(rival, 7)]
    cancel_wait(agent.caller, 7)
    for poll in (cancelled, same_id):
        assert poll.result(20)["code"] == "nothing_ready" and "Repeat it" in poll.result()["hint"]
    tasks = {team.task() for _ in others}
    assert {poll.result(20)["task"]["id"] for poll in others} == tasks
    assert team.id not in watchers.watched()


def test_a_cancellation_reaches_a_wait_in_another_process(team, agent, server):
    def post(**message):
        return requests.post(f"{server.url}/api/mcp", json={"jsonrpc": "2.0", **message}, headers=agent.headers)

    def cancel_from_here():
        cancel_wait(agent.caller, 3)
        signals.flush()

    def cancel_over_mcp():
        assert post(method="notifications/cancelled", params={"requestId": 3}).status_code == 202

    call = {"name": "start_task", "arguments": {"waitSeconds": 50}}
    for cancel in (cancel_from_here, cancel_over_mcp):
        with ThreadPoolExecutor() as pool:
            poll, done = pool.submit(post, id=3, method="tools/call", params=call), Event()
            poll.add_done_callback(lambda _, done=done: done.set())
            while not done.wait(0.1):  # Nothing shows when the wait has begun.
                cancel()
        assert "was cancelled" in poll.result().text
    assert team.state(team.task()) == "todo"


def test_a_lease_that_is_never_used_frees_itself_and_counts_against_no_task(team, agent, rival, waiting, clock):
    poll = waiting(agent)
    task = team.task()
    assert (poll.result(20)["renewEverySeconds"], "report_progress" in poll.result()["confirm"]) == (15, True)
    clock.advance(seconds=61)
    assert team.state(task) == "todo"
    assert team.rows("SELECT fruitless_runs FROM tasks WHERE workspace_id = %(ws)s")[0].fruitless_runs == 0
    taken = rival.start_task()
    assert "confirm" not in taken and "briefing" not in taken


def test_unused_leases_neither_make_a_task_stuck_nor_hide_its_last_real_run(team, agent, after_wait, clock):
    task = team.task()
    agent.release_task(leaseToken=start(agent, task), note="Half done.")
    for _ in range(3):
        after_wait.start_task(id=task)
        clock.advance(seconds=61)
    assert agent.start_task(id=task)["briefing"]["previousRun"]["notes"] == ["Half done."]


@pytest.mark.parametrize("use", ["report_progress", "add_comment"])
def test_any_use_gives_the_lease_its_whole_length(use, team, agent, after_wait, clock):
    task = team.task()
    token = after_wait.start_task()["leaseToken"]
    getattr(agent, use)(leaseToken=token, **({"id": task, "body": "Begun."} if use == "add_comment" else {}))
    clock.advance(minutes=19)
    assert team.state(task) == "doing"
    clock.advance(minutes=2)
    assert "Stop working" in agent.refused.report_progress(leaseToken=token)["hint"]


def test_a_quiet_worker_is_told_to_carry_on_unless_another_has_the_task(team, agent, rival, after_wait, clock):
    task = team.task()
    token = after_wait.start_task()["leaseToken"]
    clock.advance(minutes=4)
    assert f"start it again, with id {task}" in agent.refused.report_progress(leaseToken=token)["hint"]
    start(rival, task)
    assert "Stop working" in agent.refused.report_progress(leaseToken=token)["hint"]


def test_an_approved_step_under_an_unused_lease_goes_before_a_person(team, agent, owner, after_wait, clock):
    _, item = review(team, agent, nextStep="Deploy")
    owner.resolve_item(itemId=item, verdict="accept")
    assert after_wait.start_task()["briefing"]["approvedStep"] == "Deploy"
    clock.advance(seconds=61)
    (stuck,) = team.inbox()
    assert (stuck["step"], "never used" in stuck["message"], "lastNote" in stuck) == ("Deploy", True, False)


def test_the_command_line_confirms_the_lease_that_it_waited_for(team, agent, server, clock, tmp_path):
    task = team.task(notBefore=(datetime.now(UTC) + timedelta(seconds=1.5)).isoformat())
    environment = {"DIBS_URL": server.url, "DIBS_TOKEN": agent.token, "XDG_CONFIG_HOME": str(tmp_path)}
    reply = json.loads(CliRunner().invoke(main, ["start", "--wait", "30", "--json"], env=environment).stdout)
    assert (reply["renewEverySeconds"], "confirm" in reply) == (300, False)
    clock.advance(minutes=19)
    assert team.state(task) == "doing"
