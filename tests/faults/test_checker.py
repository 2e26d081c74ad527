"""The checker can fail: with each guard taken out in turn, it names the promise that the guard keeps."""

from contextlib import contextmanager

import pytest

from tests.faults.cluster import running_cluster
from tests.faults.crashes import kill_redis
from tests.faults.trial import Trial
from tests.faults.workload import Habits

ROUNDS = 10
CALLS_A_ROUND = 400
# Agents race only for tasks that are in the queue, so these would make a race take longer to come up.
RACING = {"by_title": 0, "takes_next": 0}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("unguarded")) as running:
        yield running


@pytest.fixture(scope="module")
def crews(cluster):
    return cluster.crews(5)


@pytest.fixture
def without(cluster, crews):
    @contextmanager
    def trial(guard, **habits):
        url = cluster.add_server(f"tests.faults.unguarded:without({guard!r})")
        try:
            cluster.wait_for_servers()
            with Trial(cluster, crews.pop(), Habits(leases=(1,), **habits), seed=1).set_up() as ready:
                yield ready
        finally:
            # Their writes, under the lock, would undo those of a later server that has none.
            for child in [cluster.servers.pop(url), *cluster.workers]:
                child.kill()

    return trial


def catches(trial, promise, words, crashes=()):
    """A race may not come up at once, so it gets a few short rounds."""
    for _ in range(ROUNDS):
        goal = trial.journal.answered + CALLS_A_ROUND
        trial.work(lambda goal=goal: trial.journal.answered >= goal, crashes, every=0.1)
        violations = trial.violations(at_rest=bool(crashes))
        if any(each.promise == promise and words in each.what for each in violations):
            return True
    return False


def test_without_the_lease_check_a_lost_lease_writes(without):
    with without("lease check", pause=0.3) as trial:
        assert catches(trial, 2, "a run that had ended wrote")


def test_without_the_lock_the_inbox_overfills(without):
    with without("lock", **RACING, cap=2, needs_review=1, by_id=0.9, waits_to_be_told=0) as trial:
        assert catches(trial, 4, "places taken")


def test_without_the_outbox_a_notification_is_lost(cluster, without):
    cluster.add_worker()
    with without("outbox", cap=100, needs_review=1, waits_to_be_told=1, pause=0) as trial:
        assert catches(trial, 5, "nobody was told", [kill_redis])


def test_without_idempotency_a_retry_does_it_twice(without):
    with without("idempotency", loss=0.3) as trial:
        assert catches(trial, 5, "took effect twice")


def test_without_the_lock_and_the_unique_indexes_two_hold_one_task(cluster, without):
    """Last, since the indexes cannot be made again over what this leaves."""
    with cluster.connect() as connection:
        connection.execute("DROP INDEX runs_one_live, runs_fencing")
    with without("lock", **RACING, cap=100) as trial:
        assert catches(trial, 1, "was live")
