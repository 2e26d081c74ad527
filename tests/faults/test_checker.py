"""The checker can fail: with each guard taken out in turn, it names the promise that the guard keeps."""

from contextlib import contextmanager

import pytest

from tests.faults.cluster import running_cluster
from tests.faults.crashes import kill_redis
from tests.faults.trial import Trial
from tests.faults.workload import Habits

ROUNDS = 10
CALLS_A_ROUND = 400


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


def names(violations, promise, words):
    return any(each.promise == promise and words in each.what for each in violations)


def catches(trial, promise, words, crashes=()):
    """A race may not come up at once, so it gets a few short rounds."""
    for _ in range(ROUNDS):
        goal = trial.journal.answered + CALLS_A_ROUND
        trial.work(lambda goal=goal: trial.journal.answered >= goal, crashes, every=0.1)
        if names(trial.violations(at_rest=bool(crashes)), promise, words):
            return True
    return False


def test_without_the_lease_check_a_lost_lease_writes(without):
    with without("lease check", pause=0.3) as trial:
        assert catches(trial, 2, "a run that had ended wrote")


def test_without_the_lock_the_inbox_overfills(without):
    with without("lock", cap=1, loss=0) as trial:
        trial.start_at_once(["one", "another"], needsReview=True)
        assert names(trial.violations(at_rest=False), 4, "1 of 1 places taken")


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
    with without("lock", loss=0) as trial:
        trial.start_at_once(["same", "same"])
        assert names(trial.violations(at_rest=False), 1, "was live")
