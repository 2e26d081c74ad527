"""Writes that queue for a workspace share a transaction, and nobody can tell."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import permutations

import psycopg
import pytest

from app.change import change, grouped_change
from app.core.refusals import Refusal
from app.db import group_commit
from app.db.sql import Transaction
from tests.team import Team
from tests.worker import eventually


def as_one_group(team, *calls):
    """Each call's future. They line up for the lock, which is held until all are there."""
    with ThreadPoolExecutor(len(calls)) as threads, change(team.dibs):
        futures = []
        for call in calls:
            futures.append(threads.submit(call))
            eventually(lambda: len(group_commit._queues.get(team.id, ())) == len(futures))
    return futures


def replies(team, *calls):
    return [future.result() for future in as_one_group(team, *calls)]


def attempt(client, operation, **arguments):
    return partial(client.attempt, operation, **arguments)


def titles(team):
    return [(task["id"], task["title"]) for task in reversed(team.owner.list_tasks()["tasks"])]


def test_they_commit_once_each_under_its_own_name(team, agent, rival):
    replies(team, attempt(agent, "create_task", title="One"), attempt(rival, "create_task", title="Two"))
    events = team.rows("SELECT actor, xmin::text FROM events WHERE workspace_id = %(ws)s AND task > 0 ORDER BY seq")
    assert [event.actor for event in events] == [agent.name, rival.name]
    assert events[0].xmin == events[1].xmin


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_each_caller_is_checked_for_itself(team, owner, agent, rival, order):
    callers, codes = (rival, agent, team.agent(scope="read")), ("unauthorized", None, "forbidden")
    owner.disconnect(id=rival.id)
    told = replies(team, *(attempt(callers[each], "create_task", title=callers[each].name) for each in order))
    assert [reply.get("code") for reply in told] == [codes[each] for each in order]
    assert titles(team) == [("T-1", agent.name)]


def test_a_late_receipt_and_a_logged_refusal_are_kept(team, agent, rival):
    task = team.task()
    token = agent.start_task(id=task)["leaseToken"]
    agent.release_task(leaseToken=token)
    late, moved = replies(
        team,
        attempt(agent, "complete_task", leaseToken=token, outcome="Late."),
        attempt(rival, "move_task", id=task, columnId="Done"),
    )
    assert (late["code"], moved["code"]) == ("lease_lost", "lock_required")
    assert team.history(task)[-2:] == ["late_receipt", "refused"]


def test_a_deadline_that_has_passed_is_applied_first(team, agent, rival, clock):
    task = team.task()
    token = agent.start_task(id=task, ttlSeconds=60)["leaseToken"]
    with ThreadPoolExecutor() as threads, change(team.dibs):
        done = threads.submit(attempt(agent, "complete_task", leaseToken=token, outcome="Done."))
        started = threads.submit(attempt(rival, "start_task", id=task))
        eventually(lambda: len(group_commit._queues.get(team.id, ())) == 2)
        clock.advance(seconds=61)
    assert (done.result()["code"], started.result()["fencingToken"]) == ("lease_lost", 2)


def test_a_write_that_joins_after_the_lock_is_taken_is_judged_by_the_time_that_it_came(
    team, agent, rival, clock, monkeypatch
):
    token = agent.start_task(id=team.task(), ttlSeconds=60)["leaseToken"]
    take_group, late = group_commit._take_group, []

    def take_after_a_stall(line):
        clock.advance(seconds=61)
        late.append(threads.submit(attempt(agent, "complete_task", leaseToken=token, outcome="Done.")))
        eventually(lambda: len(line) == 2)
        return take_group(line)

    monkeypatch.setattr(group_commit, "_take_group", take_after_a_stall)
    with ThreadPoolExecutor() as threads:
        rival.create_task(title="First in line")
    assert late[0].result().get("code") == "lease_lost"


FAULTS = {
    "in SQL": lambda c: c.defer("SELECT 1 / 0"),
    "a deadlock": lambda c: c.defer("DO 'BEGIN RAISE deadlock_detected; END'"),
    "in a parameter": lambda c: c.defer("SELECT %(text)s::text", text="\0"),
    "in Python": lambda c: 1 / 0,
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("place", [0, 1], ids=["before", "last"])
def test_one_writes_fault_is_not_the_others(team, agent, place, fault):
    calls = [attempt(agent, "create_task", title="Sound")]
    calls.insert(place, partial(grouped_change, team.dibs, FAULTS[fault]))
    futures = as_one_group(team, *calls)
    assert futures[place].exception()
    assert futures[1 - place].result()["ok"]
    assert titles(team) == [("T-1", "Sound")]


def test_a_commit_whose_answer_is_lost_is_neither_acknowledged_nor_repeated(team, agent, monkeypatch):
    commit = Transaction.commit

    def unanswered(sql):
        commit(sql)
        if getattr(sql, "_others", None):
            raise psycopg.OperationalError

    monkeypatch.setattr(Transaction, "commit", unanswered)
    told = replies(team, *(attempt(agent, "create_task", title=title) for title in ("One", "Two")))
    assert [reply["code"] for reply in told] == ["unavailable"] * 2
    assert titles(team) == [("T-1", "One"), ("T-2", "Two")]


def test_a_write_that_waits_too_long_in_line_gives_up_and_does_nothing(team, agent, monkeypatch):
    monkeypatch.setattr(group_commit, "LOCK_SECONDS", 0.01)
    with ThreadPoolExecutor() as threads, change(team.dibs):
        threads.submit(grouped_change, team.dibs, id)
        eventually(lambda: team.id in group_commit._queues)
        with pytest.raises(Refusal, match="busy"):
            grouped_change(team.dibs, lambda c: pytest.fail("It ran."))
    assert team.id not in group_commit._queues


def story(seed):
    """A workspace with two tasks under way, and calls that succeed, are refused early, or are refused after writing."""
    chance, team = random.Random(seed), Team()
    agents = [team.agent("First"), team.agent("Second")]
    for number in range(4):
        team.task(f"Task {number}", parentId=1 if number > 1 else None)
    leases = [agent.start_task(id=3 + index)["leaseToken"] for index, agent in enumerate(agents)]

    def call():
        task, other, lease = chance.randint(1, 6), chance.randint(1, 6), chance.choice(leases)
        operation, arguments = chance.choice(
            [
                ("create_task", {"title": "New", "columnId": "Todo", "parentId": task, "dependsOn": [other]}),
                ("create_task", {"title": "Once", "idempotencyKey": "key"}),
                ("update_task", {"id": task, "title": f"Waits for {other}", "dependsOn": [other]}),
                ("update_task", {"id": task, "parentId": other, "leaseToken": lease}),
                ("add_comment", {"id": task, "body": "Seen."}),
                ("start_task", {}),
                ("start_task", {"id": task}),
                ("report_progress", {"leaseToken": lease, "note": f"At {task}."}),
                ("request_input", {"leaseToken": lease, "question": "Which?"}),
                ("complete_task", {"leaseToken": lease, "outcome": f"Did {task % 2}."}),
                ("release_task", {"leaseToken": lease}),
            ]
        )
        return attempt(chance.choice(agents), operation, **arguments)

    return team, [call() for _ in range(16)]


def outcome(team, told):
    """Without ids and times. A refusal is logged in a transaction of its own, so it has no fixed place in history."""
    tasks = team.rows(
        """SELECT number, title, state, version, parent, blockers, open_subtasks, fencing FROM tasks
           WHERE workspace_id = %(ws)s ORDER BY number"""
    )
    events = team.rows("SELECT seq, task, type, actor FROM events WHERE workspace_id = %(ws)s ORDER BY seq")
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    history = [(event.task, event.type, event.actor) for event in events]
    refused = sorted(event for event in history if event[1] == "refused")
    whole = repr([told, tasks, refused, [event for event in history if event not in refused]])
    return re.sub(r"\b[a-z]+_[0-9a-f]{16,}|\d{4}-[-\dT:.]+Z|Seconds': \d+", "", whole)


@pytest.mark.parametrize("seed", range(8))
def test_a_group_comes_out_as_its_calls_would_one_after_another(services, seed):
    (apart, calls), (together, same_calls) = story(seed), story(seed)
    assert outcome(together, replies(together, *same_calls)) == outcome(apart, [call() for call in calls])
