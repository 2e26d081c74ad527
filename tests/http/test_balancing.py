"""A web process leaves a new connection to another that has fewer."""

import os

import pytest

from app.http import balancing


@pytest.fixture
def gives_way(monkeypatch):
    def with_connections(count):
        pauses = []
        with monkeypatch.context() as patch:
            patch.setattr(balancing.time, "sleep", pauses.append)
            balancing.record(1, count)
            balancing.give_way(count)
        return bool(pauses)

    yield with_connections
    balancing.forget(1)
    balancing.forget(2)


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [(0, 0, False), (1, 0, True), (0, 1, False), (8, 8, False), (5, 4, True), (505, 500, False), (600, 500, True)],
)
def test_the_clearly_fuller_one_gives_way(gives_way, own, other, expected):
    balancing.record(2, other)
    assert gives_way(own) is expected


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_it_knows_the_count_of_a_forked_process_until_that_ends(gives_way):
    assert not gives_way(3)
    if not (child := os.fork()):
        balancing.record(2, 0)
        os._exit(0)
    os.waitpid(child, 0)
    assert gives_way(3)
    balancing.forget(2)
    assert not gives_way(3)
