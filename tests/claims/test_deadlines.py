import pytest

from app.db import uptime
from app.db.sql import database
from tests.steps import ask, finish, item_of, start


def told_of_expiry(team):
    return len(team.rows("SELECT FROM outbox WHERE workspace_id = %(ws)s AND kind = 'run_expired'"))


def test_a_dead_agents_task_returns_with_no_sweep(team, agent, owner, clock):
    task = team.task()
    start(agent, task)
    clock.advance(minutes=21)
    seen = owner.fetch(id=task)
    assert (seen["state"], seen.get("assignee"), seen["runs"][0]["ending"]) == ("todo", None, "expired")
    expired = [event for event in owner.get_task_history(id=task)["events"] if event["type"] == "expired"]
    assert ([event["actor"] for event in expired], told_of_expiry(team)) == (["Dibs"], 1)


def test_people_are_not_told_of_a_run_that_was_waiting_on_them(team, agent, clock):
    task = team.task()
    ask(agent, start(agent, task))
    clock.advance(minutes=61)
    assert (team.state(task), team.history(task)[-1], told_of_expiry(team)) == ("waiting", "expired", 0)


def test_three_fruitless_runs_ask_a_person_once(team, agent, owner, clock):
    task = team.task()
    agent.release_task(leaseToken=start(agent, task))
    start(agent, task)
    clock.advance(minutes=21)
    assert agent.release_task(leaseToken=start(agent, task), note="It will not build.")["state"] == "waiting"
    item = item_of(team, task)
    assert (item["kind"], item["reason"], item["lastNote"]) == ("stuck", "attempts", "It will not build.")
    assert agent.refused.start_task()["code"] == "nothing_ready"
    owner.resolve_item(itemId=item["id"], verdict="retry")
    assert agent.release_task(leaseToken=start(agent, task))["state"] == "todo"


def test_a_question_breaks_the_streak(team, agent, owner):
    task = team.task()
    for asks in (False, False, True, False, False):
        token = start(agent, task)
        if asks:
            owner.resolve_item(itemId=ask(agent, token), answer="Yes.")
        assert agent.release_task(leaseToken=token)["state"] == "todo"


def test_a_check_that_has_not_run_in_ten_minutes_has_failed(team, agent, clock):
    task = team.task(verification=[{"type": "string_check", "contains": "Done"}])
    assert finish(agent, task)["state"] == "verifying"
    clock.advance(minutes=10, seconds=1)
    item = item_of(team, task)
    assert (item["reasons"], item["checks"][0]["passed"]) == (["failed_check"], False)


@pytest.fixture
def outage(clock):
    def outage(**span):
        clock.advance_with_no_server(**span)
        with database() as sql:
            uptime.pulse(sql)

    return outage


def test_a_deadline_that_fell_in_an_outage_is_extended(team, agent, outage):
    task = team.task()
    token = start(agent, task)
    outage(hours=8)
    assert team.state(task) == "doing"
    agent.report_progress(leaseToken=token)
    outage(hours=8)
    assert team.state(task) == "doing"


def test_it_is_extended_once_between_renewals(team, agent, outage):
    task = team.task()
    start(agent, task)
    outage(hours=8)
    assert team.state(task) == "doing"
    outage(hours=8)
    assert team.state(task) == "todo"


def test_a_deadline_that_fell_before_the_outage_is_not(team, agent, clock, outage):
    task = team.task()
    start(agent, task)
    clock.advance(minutes=21)
    outage(hours=8)
    assert team.state(task) == "todo"
