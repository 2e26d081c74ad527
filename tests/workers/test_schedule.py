"""The real sweep and a real reminder, in a real worker: through RQ while Redis is up, and without it while down."""

import pytest
from rq import Queue
from rq.suspension import resume, suspend

from app.db import signals
from app.db.outbox import QUEUE
from app.db.sql import database
from tests.team import Team
from tests.worker import deliver_all, eventually, forget_other_work, running_worker


@pytest.fixture
def unanswered(team, agent, mailbox, configure):
    """A question, and the outbox row of its reminder."""
    configure(smtp_url=mailbox.url)
    forget_other_work()
    asking = agent.start_task(id=team.task())
    question = agent.request_input(leaseToken=asking["leaseToken"], question="Which one?")["questionId"]
    deliver_all(team)
    (reminder,) = team.rows("SELECT id FROM outbox WHERE workspace_id = %(ws)s AND kind = 'reminder'")
    return question, reminder.id


def abandon_a_run(clock):
    """Let a lease run out in another workspace, where nothing but the sweep can notice. Reminders fall due too."""
    other = Team()
    other.agent().start_task(id=other.task(), ttlSeconds=60)
    clock.advance(minutes=21)
    signals.flush()

    def is_swept():
        with database() as sql:
            return sql.value(bool, "SELECT ended_at IS NOT NULL FROM runs WHERE workspace_id = %(id)s", id=other.id)

    return is_swept


def test_the_sweep_and_a_reminder_wait_for_rq_and_run_through_it(unanswered, mailbox, clock, tmp_path):
    question, reminder = unanswered
    is_swept = abandon_a_run(clock)
    redis = signals.redis()
    redis.flushall()
    suspend(redis)

    def queued():
        return {(job.func_name, *job.args) for job in Queue(QUEUE, connection=redis).jobs}

    with running_worker(tmp_path, DIBS_SMTP_URL=mailbox.url):
        eventually(lambda: queued() >= {("workers.sweep.run_chores",), ("workers.jobs.deliver", reminder)})
        assert (is_swept(), mailbox.drain()) == (False, [])
        resume(redis)
        assert question in mailbox.next().get_body(("plain",)).get_content()
        eventually(is_swept)


def test_both_still_happen_while_redis_is_down(services, unanswered, mailbox, clock, tmp_path):
    question, _ = unanswered
    is_swept = abandon_a_run(clock)
    services.valkey.kill()
    try:
        with running_worker(tmp_path, DIBS_SMTP_URL=mailbox.url) as worker:
            assert question in mailbox.next().get_body(("plain",)).get_content()
            eventually(is_swept)
        assert (worker.process.returncode, "Traceback" in worker.log.read_text()) == (0, False)
    finally:
        services.valkey.start()
