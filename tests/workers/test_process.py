"""A real `python -m workers`, and what can go wrong around it."""

import pytest
from rq import Queue, Worker

from app.db import signals
from app.db.outbox import QUEUE
from app.db.sql import database
from app.notify import status
from tests.worker import eventually, forget_other_work, running_worker


@pytest.fixture
def browser(push_service, owner):
    return push_service.browser().subscribe(owner)


def ask(team, agent):
    run = agent.start_task(id=team.task())
    return agent.request_input(leaseToken=run["leaseToken"], question="Which one?")["questionId"]


def buzzes(team, agent, browser):
    item = ask(team, agent)
    assert browser.next().payload["itemId"] == item
    team.owner.resolve_item(itemId=item, answer="That one")


def has_left(team):
    return team.rows("SELECT id FROM outbox WHERE workspace_id = %(ws)s")


def test_slow_endpoints_and_checks_delay_nothing_else(worker, team, owner, agent, browser, endpoint):
    owner.create_webhook(url=endpoint.hang("/hook"), events=["history.*"])
    tasks = [team.task(verification=[{"type": "http", "url": endpoint.hang("/check")}]) for _ in range(12)]
    tasks.append(team.task(verification=[{"type": "http", "url": endpoint.page("/quick")}]))
    for task in tasks:
        agent.complete_task(leaseToken=agent.start_task(id=task)["leaseToken"], outcome="Done.")
    for path in ["/hook"] + ["/check"] * 12:
        endpoint.next(path)
    buzzes(team, agent, browser)
    eventually(lambda: team.state(tasks[-1]) == "done")
    assert {team.state(task) for task in tasks[:-1]} == {"verifying"}
    eventually(lambda: Worker.all(connection=signals.redis())[0].successful_job_count)

    signals.redis().flushall()  # RQ forgets the jobs that it is in the middle of.
    endpoint.released.set()
    eventually(lambda: not has_left(team))
    assert {team.state(task) for task in tasks} == {"done"}
    assert worker.log.read_text() == ""


def test_it_carries_on_through_outages_of_redis_and_postgres(worker, services, team, owner, agent, browser):
    services.valkey.kill()
    try:
        buzzes(team, agent, browser)
        report = owner.get_status()
        assert (report["worker"]["alive"], report["redis"]["alive"]) == (True, False)
    finally:
        services.valkey.start()
    services.postgres.stop()
    services.postgres.start()
    eventually(lambda: owner.attempt("get_status")["ok"])
    buzzes(team, agent, browser)
    signals.redis().flushall()
    # Only RQ can have run this: it is in no outbox row.
    job = Queue(QUEUE, connection=signals.redis()).enqueue("workers.jobs.deliver", "none")
    eventually(lambda: job.is_finished)
    assert "Traceback" not in worker.log.read_text()


def test_all_goes_out_after_a_flush_and_a_worker_killed_in_mid_send(
    team, agent, browser, endpoint, mailbox, clock, tmp_path
):
    forget_other_work()
    team.owner.create_webhook(url=endpoint.hang("/hook"))
    endpoint.hang(browser.path)
    item = ask(team, agent)
    signals.flush()
    signals.redis().flushall()
    with running_worker(tmp_path, DIBS_SMTP_URL=mailbox.url) as worker:
        first = endpoint.next("/hook")
        browser.next()
        worker.process.kill()
    endpoint.released.set()
    clock.advance(minutes=21)
    with running_worker(tmp_path, DIBS_SMTP_URL=mailbox.url):
        assert browser.next().payload["itemId"] == item
        assert endpoint.next("/hook").headers["webhook-id"] == first.headers["webhook-id"]
        assert item in mailbox.next().get_body(("plain",)).get_content()
        eventually(lambda: not has_left(team))


def test_asked_to_stop_it_hands_back_what_it_was_waiting_on(worker, team, agent, endpoint):
    task = team.task(verification=[{"type": "http", "url": endpoint.hang("/check")}])
    agent.complete_task(leaseToken=agent.start_task(id=task)["leaseToken"], outcome="Done.")
    endpoint.next("/check")
    worker.process.terminate()
    assert worker.process.wait() == 0
    assert team.state(task) == "verifying"
    assert team.rows("SELECT id FROM outbox WHERE workspace_id = %(ws)s AND held_until IS NULL AND attempts = 0")


@pytest.mark.parametrize(
    ("pulse", "words"),
    [("dibs_now(), true", None), ("dibs_now(), false", "Redis"), ("dibs_now() - interval '1 minute', true", "worker")],
)
def test_pages_and_the_status_say_what_is_down(agent, pulse, words):
    with database() as sql:
        sql.run(f"WITH cleared AS (DELETE FROM workers) INSERT INTO workers VALUES (md5(random()::text), {pulse})")
    status._delay.cache_clear()
    assert words in status.delay() if words else status.delay() is None
    report = agent.get_status()
    assert [check["name"] for check in report["checks"] if not check["ok"]] == (["worker"] if words == "worker" else [])
