from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import requests

from app.core.replies import iso
from tests.steps import finish, start


def in_hours(clock, hours):
    return iso(clock.now + timedelta(hours=hours))


def test_a_task_is_not_handed_out_until_its_time(team, agent, clock):
    later = in_hours(clock, 2)
    task = team.task(notBefore=later, priority="urgent")
    assert agent.refused.start_task()["startsLater"] == 1
    refusal = agent.refused.start_task(id=task)
    assert (refusal["code"], refusal["notBefore"]) == ("not_startable", later)
    assert 7100 < refusal["retryAfterSeconds"] <= 7200
    assert agent.list_tasks()["tasks"][0]["notBefore"] == later
    clock.advance(hours=1, minutes=59)
    assert "ready" not in agent.get_my_work()
    clock.advance(minutes=1)
    assert agent.start_task()["task"]["id"] == task


def test_a_date_or_a_time_with_no_zone_is_the_workspaces(team, owner):
    owner.update_workspace(timeZone="Asia/Tokyo")
    times = [owner.fetch(id=team.task(notBefore=sent))["notBefore"] for sent in ("2040-03-02", "2040-03-02T09:30")]
    assert times == ["2040-03-01T15:00:00.000Z", "2040-03-02T00:30:00.000Z"]


def test_clearing_the_time_or_setting_one_that_has_passed_frees_the_task(team, owner, agent, clock):
    cleared, past = (team.task(notBefore=in_hours(clock, 1)) for _ in range(2))
    owner.update_task(id=cleared, clear=["notBefore"])
    owner.update_task(id=past, notBefore="2001-01-01")
    assert [task["id"] for task in agent.get_my_work()["ready"]] == [cleared, past]


def test_subtasks_wait_for_their_ancestors_time(team, owner, agent, clock):
    later = in_hours(clock, 1)
    plan = team.task()
    middle = team.task(parentId=plan)
    owner.update_task(id=plan, notBefore=later)
    leaf = team.task(parentId=middle)
    refusal = agent.refused.start_task(id=leaf)
    assert (refusal["code"], refusal["notBefore"]) == ("not_startable", later)
    assert agent.fetch(id=leaf)["blockedBy"][0]["notBefore"] == later
    assert agent.refused.update_task(id=leaf, clear=["parentId"])["code"] == "forbidden"
    clock.advance(hours=1)
    assert agent.start_task()["task"]["id"] == leaf


def test_a_live_run_goes_on_and_the_next_one_waits(team, owner, agent, clock):
    lease = start(agent, task := team.task())
    agent.update_task(id=task, notBefore=in_hours(clock, 1), leaseToken=lease)
    agent.release_task(leaseToken=lease)
    assert agent.refused.start_task()["code"] == "nothing_ready"
    clock.advance(hours=1)
    assert finish(agent, task)["state"] == "done"


def test_an_agent_can_delay_but_never_bring_forward_a_time_that_a_person_set(configure, team, agent, clock):
    configure(lock_enforcement="off")
    set_by_person = in_hours(clock, 5)
    task = team.task(notBefore=set_by_person)
    agent.update_task(id=task, notBefore=in_hours(clock, 9))
    for edit in ({"notBefore": in_hours(clock, 4)}, {"clear": ["notBefore"]}, {"columnId": "Done"}):
        assert agent.refused.update_task(id=task, **edit)["code"] == "forbidden"
    assert agent.refused.update_task(id=team.task(dependsOn=[task]), clear=["dependsOn"])["code"] == "forbidden"
    agent.update_task(id=task, notBefore=set_by_person)
    own = agent.create_task(title="Look again", notBefore=in_hours(clock, 5))["task"]["id"]
    agent.update_task(id=own, clear=["notBefore"])


def test_a_waiting_agent_wakes_at_the_time_with_no_worker(team, agent, server):
    task = team.task(notBefore=iso(datetime.now(UTC) + timedelta(seconds=1.5)))
    with ThreadPoolExecutor() as pool:
        # Left to itself, a waiter would look again only after this wait has ended.
        waiting = pool.submit(
            requests.post, f"{server.url}/api/v1/runs", json={"waitSeconds": 20}, headers=agent.headers, timeout=15
        )
    assert waiting.result().json()["task"]["id"] == task
