"""Logs and metrics, from a real server with two processes."""

import json
import logging
import os
import signal

import psutil
import psycopg
import pytest
import requests

from app.core.observe.logs import LineFormatter
from app.db import outbox
from app.db.outbox import HANDLERS, Handler
from app.db.sql import transaction
from tests.operating.wire import connection, metric, page, rest, stream, tool, waiter
from tests.steps import ask, at_once, start
from tests.worker import eventually
from workers.jobs import deliver

PRIVATE = "".join(["private", "words"])  # Joined, since a stack shows source lines.


def lines(server):
    return [json.loads(line) for line in server.log.read_text().splitlines()]


def line_of(server, response):
    return next(line for line in lines(server) if line.get("request") == response.headers["X-Request-Id"])


def test_a_request_has_one_line_under_the_id_that_its_caller_got(watched, team, agent):
    line = line_of(watched, tool(watched, agent, "start_task"))
    expected = {"operation": "start_task", "code": "nothing_ready", "actor": agent.id, "workspace": team.id}
    assert line.items() >= (expected | {"route": "/api/mcp", "status": 200, "process": "web"}).items()


@pytest.mark.parametrize(("sent", "kept"), [("0b0e7a3c-4c0f-4a56-9d0e-6f1d1c1b2a3f", True), (f"x {PRIVATE}", False)])
def test_a_proxys_request_id_is_kept_if_it_is_only_an_id(watched, sent, kept):
    answer = requests.get(f"{watched.url}/healthz", headers={"X-Request-Id": sent})
    assert (answer.headers["X-Request-Id"] == sent) is kept


def test_logs_hold_no_secret_and_nothing_that_a_user_wrote(watched, team, owner, agent, services):
    lease = start(agent, team.task())
    tool(watched, agent, "report_progress", leaseToken=lease, note=PRIVATE)
    tool(watched, agent, PRIVATE, **{PRIVATE: 1})
    for path in (f"/join/{PRIVATE}", f"/search?q={PRIVATE}", f"/{PRIVATE}", f"/tasks/{PRIVATE}"):
        page(watched, owner, path)
    with connection(watched, f"GET /reset/{PRIVATE} and more\r\n\r\n") as garbled:
        assert garbled.recv(12) == b"HTTP/1.1 400"
    with psycopg.connect(services.database_url, autocommit=True) as admin:
        # Postgres quotes the row that breaks a constraint.
        admin.execute(f"ALTER TABLE tasks ADD CONSTRAINT staged CHECK (title <> '{PRIVATE}') NOT VALID")
        try:
            fault = rest(watched, agent, "POST", f"/tasks?description={PRIVATE}", title=PRIVATE)
        finally:
            admin.execute("ALTER TABLE tasks DROP CONSTRAINT staged")
    assert fault.status_code == 500
    assert "CheckViolation staged" in line_of(watched, fault)["error"]
    assert "/join/<secret>" in [line.get("route") for line in lines(watched)]
    for secret in (PRIVATE, lease, agent.token, owner.secret):
        assert secret not in watched.log.read_text()


def test_a_failed_job_is_logged_by_its_id_without_its_payload(services, monkeypatch, capsys):
    monkeypatch.setitem(HANDLERS, "staged", Handler(lambda job: int(job.payload["text"]), (), own_process=False))
    handler = logging.StreamHandler()
    handler.setFormatter(LineFormatter("worker"))
    monkeypatch.setattr(logging.getLogger("workers"), "handlers", [handler])
    with transaction() as sql:
        job = outbox.add(sql, "staged", {"text": PRIVATE})
    deliver(job)
    logged = capsys.readouterr().err
    assert f"job={job} kind=staged" in logged
    assert "ValueError" in logged
    assert PRIVATE not in logged


def test_by_default_requests_log_nothing_and_there_are_no_metrics(server, agent):
    answer = tool(server, agent, "get_my_work")
    assert answer.headers["X-Request-Id"] not in server.log.read_text()
    assert requests.get(f"{server.url}/metrics", headers={"Authorization": "Bearer "}).status_code == 404


def test_metrics_need_their_own_token(watched, owner):
    for headers in ({}, owner.headers, {"Authorization": "Bearer é"}, {"Authorization": "Basic YTpi"}):
        assert (
            requests.get(f"{watched.url}/metrics", headers=headers, cookies=owner.cookies(watched.url)).status_code
            == 401
        )


def test_calls_add_up_across_processes_and_outlive_them(watched, agent):
    def callers():
        return {line["pid"] for line in lines(watched) if line.get("operation") == "list_projects"}

    made = 0
    while len(callers()) < 2:
        made += len(at_once(lambda _: tool(watched, agent, "list_projects"), range(10)))
        assert made < 2000
    os.kill(psutil.Process(watched.process.pid).children()[0].pid, signal.SIGTERM)
    eventually(lambda: not callers() <= {each.pid for each in psutil.Process(watched.process.pid).children()})
    assert metric(watched, "dibs_calls_total", operation="list_projects", code="ok") == made
    assert metric(watched, "dibs_call_seconds_count", operation="list_projects") == made


def test_a_refusal_at_the_door_is_counted(watched):
    before = metric(watched, "dibs_calls_total", code="unauthorized")
    requests.get(f"{watched.url}/api/v1/me")
    assert metric(watched, "dibs_calls_total", operation="none", code="unauthorized") == before + 1
    assert metric(watched, "dibs_responses_total", door="rest", status="401") >= 1


def test_gauges_follow_runs_items_the_outbox_and_waiters(watched, team, owner, agent, rival, clock):
    runs, items = metric(watched, "dibs_live_runs"), metric(watched, "dibs_open_items")
    ask(agent, start(agent, team.task()))
    assert (metric(watched, "dibs_live_runs"), metric(watched, "dibs_open_items")) == (runs + 1, items + 1)
    with waiter(watched, rival), stream(watched, owner):
        eventually(lambda: metric(watched, "dibs_waiters") == 2)
    clock.advance(minutes=2)
    assert metric(watched, "dibs_outbox_lag_seconds") >= 120
    assert metric(watched, "dibs_oldest_item_seconds") >= 120
