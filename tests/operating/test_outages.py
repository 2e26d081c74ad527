"""Postgres and Redis go away under a real server. These are the module's own, so no other test notices."""

import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from types import SimpleNamespace

import psutil
import psycopg
import pytest
import requests

from app.local.services import running_services
from tests.gunicorn import ROOT, running_server
from tests.operating.wire import METRICS_TOKEN, metric, page, reply_of, rest, tool, waiter
from tests.steps import at_once
from tests.worker import eventually

SET_THE_SCENE = """
import sys
from tests.team import Team
team = Team()
print(team.agent().token, team.owner.token, *team.owner.cookies(sys.argv[1]).popitem())
"""


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outages")
    with running_services(folder / "data") as services:
        addresses = {"DATABASE_URL": services.database_url, "REDIS_URL": services.redis_url}
        with running_server(folder, DIBS_METRICS_TOKEN=METRICS_TOKEN, **addresses) as server:
            command = [sys.executable, "-c", SET_THE_SCENE, server.url]
            made = subprocess.check_output(command, cwd=ROOT, env=os.environ | addresses)
            agent, owner, cookie, secret = made.decode().split()
            server.services = services
            server.agent = SimpleNamespace(headers={"Authorization": f"Bearer {agent}"})
            server.owner = SimpleNamespace(
                headers={"Authorization": f"Bearer {owner}"}, cookies=lambda url: {cookie: secret}
            )
            yield server
            assert "Traceback" not in server.log.read_text()


@contextmanager
def killed(child):
    child.kill()
    try:
        yield
    finally:
        child.start()


@contextmanager
def frozen(child):
    parent = psutil.Process(child.pid)
    parent.suspend()
    family = [parent, *parent.children(recursive=True)]
    try:
        for each in family:
            with suppress(psutil.NoSuchProcess):
                each.suspend()
        yield
    finally:
        for each in family:
            with suppress(psutil.NoSuchProcess):
                each.resume()


def knock_on_every_door(own):
    doors = [
        lambda: tool(own, own.agent, "get_my_work"),
        lambda: tool(own, own.agent, "create_task", title="Knock"),
        lambda: rest(own, own.agent, "GET", "/tasks"),
        lambda: rest(own, own.agent, "POST", "/tasks", title="Knock"),
        lambda: page(own, own.owner, "/board"),
        lambda: page(own, own.owner, "/inbox", **{"X-Dibs-Page": "/inbox"}),
        lambda: page(own, own.owner, "/settings/people"),
        lambda: requests.get(f"{own.url}/readyz", timeout=60),
    ]
    return at_once(lambda door: door(), doors * 3)


def statuses(answers):
    return {answer.status_code for answer in answers}


def start_new_task(own):
    task = rest(own, own.owner, "POST", "/tasks", title="Work").json()["task"]["id"]
    return reply_of(tool(own, own.agent, "start_task", id=task))["leaseToken"]


@pytest.mark.parametrize("outage", [killed, frozen])
def test_without_postgres_every_door_says_503_and_recovers_alone(own, outage):
    lease = start_new_task(own)
    assert statuses(knock_on_every_door(own)) == {200}
    with outage(own.services.postgres):
        answers = knock_on_every_door(own)
        assert [(each.status_code, each.headers.get("Retry-After")) for each in answers] == [(503, "2")] * len(answers)
        assert requests.get(f"{own.url}/healthz").status_code == 200
        assert metric(own, "dibs_postgres_up") == 0
        form = requests.post(f"{own.url}/oauth/register", json={"redirect_uris": ["http://localhost/back"]})
        assert (form.status_code, form.headers.get("Retry-After")) == (503, "2")
    eventually(lambda: statuses(knock_on_every_door(own)) == {200})
    assert reply_of(tool(own, own.agent, "complete_task", leaseToken=lease, outcome="Done."))["state"] == "done"


def test_no_call_fails_on_a_connection_that_postgres_dropped_earlier(own):
    knock_on_every_door(own)
    with frozen(own.process), killed(own.services.postgres):  # The server gets no chance to notice.
        pass
    assert statuses(knock_on_every_door(own)) == {200}


def test_a_slow_statement_is_not_taken_for_a_frozen_server(own):
    with psycopg.connect(own.services.database_url) as slow:
        slow.execute("LOCK TABLE tasks")
        jobs = [lambda: rest(own, own.agent, "GET", "/tasks"), lambda: slow.execute("SELECT pg_sleep(2.5); COMMIT")]
        assert at_once(lambda job: job(), jobs)[0].status_code == 200


def test_statements_prepared_before_a_migration_are_prepared_again(own):
    knock_on_every_door(own)
    with psycopg.connect(own.services.database_url) as migration:
        migration.execute("ALTER TABLE workspaces ADD COLUMN added_later int")
    assert statuses(knock_on_every_door(own)) <= {200, 503}
    eventually(lambda: statuses(knock_on_every_door(own)) == {200})


@pytest.mark.parametrize("outage", [killed, frozen])
def test_without_redis_the_loop_works_and_waiters_still_wake(own, outage):
    with outage(own.services.valkey), waiter(own, own.agent) as waiting:
        eventually(lambda: metric(own, "dibs_waiters") == 1)
        rest(own, own.owner, "POST", "/tasks", title="Work", columnId="Todo")
        while b"leaseToken" not in (answer := waiting.recv(10_000)):
            assert answer
            assert b"nothing_ready" not in answer
        lease = start_new_task(own)
        assert reply_of(tool(own, own.agent, "complete_task", leaseToken=lease, outcome="Done."))["ok"]
        assert statuses(knock_on_every_door(own)) == {200}
        assert "delayed" in page(own, own.owner, "/inbox").text
        assert metric(own, "dibs_redis_up") == 0
    eventually(lambda: metric(own, "dibs_redis_up") == 1 and metric(own, "dibs_waiters") == 0)
