import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from datetime import datetime

import pytest

from app.change import change
from app.db import outbox
from app.db.outbox import HANDLERS, Handler, NotNow
from app.db.sql import database
from tests.gunicorn import ROOT
from tests.worker import deliver_all, forget_other_work
from workers import jobs, rows, sweep


@pytest.fixture
def handle(monkeypatch):
    return lambda run, *retry_seconds: monkeypatch.setitem(HANDLERS, "trial", Handler(run, retry_seconds, False))


@pytest.fixture
def send(team):
    def sending(kind="trial", lane=None, **payload):
        with change(team.dibs) as c:
            return outbox.add(c, kind, payload, workspace_id=team.id, lane=lane and f"{lane}:{team.id}")

    return sending


def left(team):
    return team.rows("SELECT id FROM outbox WHERE workspace_id = %(ws)s")


def test_a_row_that_many_are_told_of_runs_once(team, handle, send):
    ran = []
    handle(ran.append)
    job_id = send(word="once")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(jobs.deliver, [job_id] * 8))
    assert [job.payload for job in ran] == [{"word": "once"}]
    assert not left(team)


def test_workers_never_hold_two_rows_of_one_lane(send):
    for lane in range(10):
        queued = [send(lane=f"lane {lane}") for _ in range(4)]
        with ThreadPoolExecutor(4) as pool:
            assert len(list(filter(None, pool.map(rows.take, queued)))) == 1


def test_a_lane_runs_oldest_first_behind_its_first_row(handle, send):
    ran = []
    handle(lambda job: ran.append(job.payload["n"]))
    first, *_ = [send(lane="one", n=n) for n in range(5)]
    jobs.deliver(first)
    assert ran == [0, 1, 2, 3, 4]


def test_a_failure_is_retried_on_schedule_and_then_given_up(team, handle, send, clock):
    tries = []
    handle(lambda job: tries.append(job.is_last_try) or 1 / 0, 100, 1000)
    send()
    seen = []
    for seconds in (0, 60, 50, 700, 310):
        clock.advance(seconds=seconds)
        deliver_all(team)
        seen.append(len(tries))
    assert (seen, tries) == ([1, 1, 2, 2, 3], [False, False, True])
    assert not left(team)


def test_waiting_costs_no_attempt(team, handle, send, clock):
    attempts = []

    def run(job):
        attempts.append(job.attempts)
        if len(attempts) < 6:
            raise NotNow(clock.now)

    handle(run)
    send()
    deliver_all(team)
    assert attempts == [1] * 6


def test_a_dead_workers_row_comes_free_but_not_for_ever(team, handle, send, clock):
    ran = []
    handle(ran.append)
    lucky, poison = send(), send()
    rows.take(lucky)
    for _ in range(3):
        assert rows.take(poison)
        assert not rows.take(poison)
        clock.advance(seconds=16)
    deliver_all(team)
    assert [job.id for job in ran] == [lucky]
    assert not left(team)


def test_one_kinds_backlog_hides_no_other_kind(send):
    forget_other_work()
    for _ in range(5):
        send("slow")
    question = send("quick")
    due = rows.due(2, [])
    assert (len(due), due[-1].id) == (3, question)


def test_a_kind_that_has_used_its_slots_leaves_the_rest_for_later(team, handle, send, monkeypatch):
    monkeypatch.setattr("workers.concurrency.THREADS_PER_KIND", 1)
    started, release = threading.Event(), threading.Event()
    handle(lambda job: started.set() or release.wait())
    first, second = send(), send()
    with ThreadPoolExecutor() as pool:
        pool.submit(jobs.deliver, first)
        started.wait()
        jobs.deliver(second)
        release.set()
    assert [row.id for row in left(team)] == [second]


def test_heavy_work_runs_in_its_own_process(team, send, mailbox, configure, monkeypatch):
    monkeypatch.setitem(HANDLERS, "mail", replace(HANDLERS["mail"], own_process=True))
    monkeypatch.setenv("DIBS_SMTP_URL", mailbox.url)
    configure(smtp_url=None)
    send("mail", to="a@example.com", subject="From the child", text="Hello")
    deliver_all(team)
    assert [each["Subject"] for each in mailbox.drain()] == ["From the child"]
    assert not left(team)


def test_that_process_ends_with_its_worker(team, agent, endpoint, monkeypatch):
    task = team.task(verification=[{"type": "http", "url": endpoint.hang("/slow")}])
    agent.complete_task(leaseToken=agent.start_task(id=task)["leaseToken"], outcome="Done.")
    monkeypatch.setenv("DIBS_OUTBOUND_ALLOW", "127.0.0.1")
    with subprocess.Popen([sys.executable, "-m", "workers.job_process"], stdin=subprocess.PIPE, cwd=ROOT) as child:
        child.stdin.write(json.dumps(asdict(rows.take(left(team)[0].id))).encode() + b"\n")
        child.stdin.flush()
        endpoint.next("/slow", 60)
    assert (child.returncode, team.state(task)) == (1, "verifying")


def test_the_sweep_applies_deadlines_and_outlives_a_broken_chore(team, agent, clock, monkeypatch):
    monkeypatch.setattr(sweep, "CHORES", [lambda: 1 / 0, sweep.apply_deadlines])
    agent.start_task(id=team.task(), ttlSeconds=1)
    clock.advance(seconds=2)
    sweep.run_chores()
    with database() as sql:
        assert sql.value(str, "SELECT kind FROM outbox WHERE workspace_id = %(id)s", id=team.id) == "run_expired"


def test_old_keys_and_uptime_are_forgotten(team, agent, clock):
    agent.create_task(title="Old", idempotencyKey="old")
    clock.advance(hours=23)
    agent.create_task(title="New", idempotencyKey="new")
    clock.advance(hours=2)
    with database() as sql:
        sql.run("INSERT INTO uptime VALUES ('1990-01-01', '1990-01-02')")
        sweep.delete_old_records()
        assert sql.value(datetime, "SELECT min(since) FROM uptime").year == 2000
    assert [row.key for row in team.rows("SELECT key FROM idempotency_keys WHERE workspace_id = %(ws)s")] == ["new"]
