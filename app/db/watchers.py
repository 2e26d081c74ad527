"""The requests in this process that are waiting for a workspace to change."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

MAX_WATCHERS = 1100
capacity = MAX_WATCHERS  # The server keeps this below its thread count, so that ordinary calls always find a thread.
QUERIES_PER_SECOND = 20
_BURST_SECONDS = 2.0
ANY = ""

_lock = threading.Lock()
_subscribers: defaultdict[tuple[int, str], set["Watcher"]] = defaultdict(set)
_watchers: set["Watcher"] = set()
_next_query_at = 0.0
closing = threading.Event()


class Watcher:
    """Remembers any change from the moment it is made, so none is missed between a query and a wait."""

    def __init__(self, workspace_id: int, cost: float) -> None:
        self.workspace_id = workspace_id
        self.over_capacity = False
        self.cancelled = False
        self._cancelling_topic: str | None = None
        self._cost = cost
        self._topics = {ANY}
        self._changed = threading.Event()
        self._urgent = threading.Event()

    @property
    def must_stop(self) -> bool:
        return self.over_capacity or closing.is_set()

    def wait(self, seconds: float, urgent: Iterable[str] = ()) -> bool:
        """Whether the workspace changed within `seconds`.

        Every change wakes every watcher, and each then queries the database. So the wake-ups are paced
        across the process, and a thousand idle watchers cost a busy workspace little. A change to an `urgent`
        topic is not paced.
        """
        until = time.monotonic() + seconds
        self._topics.update(urgent)
        self._subscribe(self._topics - {ANY})
        if not self._changed.wait(seconds):
            return False
        if not self._urgent.is_set():
            self._urgent.wait(min(_pacing_delay(self._cost), until - time.monotonic()))
        self._changed.clear()
        self._urgent.clear()
        self._subscribe(self._topics)
        return True

    def cancel_on(self, topic: str) -> None:
        """The topic ends the current wait at once, and sets `cancelled`."""
        self._cancelling_topic = topic
        self._topics.add(topic)
        self._subscribe([topic])

    def follow(self, topic: str) -> None:
        """For a watcher that cares about one topic, and then calls `wait_for_topic`."""
        self._topics.add(topic)
        self._urgent.clear()
        self._subscribe([topic])

    def wait_for_topic(self, seconds: float) -> None:
        """Only its topic wakes it, so it does not count towards the pacing of other watchers."""
        self._urgent.wait(seconds)

    def _subscribe(self, topics: Iterable[str]) -> None:
        with _lock:
            for topic in topics:
                _subscribers[self.workspace_id, topic].add(self)

    def _wake(self, *, urgent: bool) -> None:
        if urgent:
            self._urgent.set()
        self._changed.set()


@contextmanager
def watching(workspace_id: int, *, cost: float = 1) -> Iterator[Watcher]:
    """`cost` is what the caller does on waking, in database queries."""
    watcher = Watcher(workspace_id, cost)
    with _lock:
        watcher.over_capacity = len(_watchers) >= capacity
        _watchers.add(watcher)
    watcher._subscribe([ANY])
    try:
        yield watcher
    finally:
        with _lock:
            _watchers.discard(watcher)
            for topic in watcher._topics:
                _subscribers[workspace_id, topic].discard(watcher)
                if not _subscribers[workspace_id, topic]:
                    del _subscribers[workspace_id, topic]


def wake(workspace_id: int, topics: Iterable[str] = ()) -> None:
    with _lock:
        for topic in (*topics, ANY):
            for watcher in _subscribers.pop((workspace_id, topic), ()):
                watcher.cancelled |= topic == watcher._cancelling_topic
                watcher._wake(urgent=topic != ANY)


def count() -> int:
    return len(_watchers)


def watched() -> list[int]:
    with _lock:
        return list({watcher.workspace_id for watcher in _watchers})


def close() -> None:
    """Make every waiting call reply now, so that none holds up a shutdown."""
    closing.set()
    for watcher in list(_watchers):
        watcher._wake(urgent=True)


def _pacing_delay(cost: float) -> float:
    global _next_query_at
    with _lock:
        now = time.monotonic()
        _next_query_at = max(_next_query_at, now - _BURST_SECONDS) + cost / QUERIES_PER_SECOND
        return max(0.0, _next_query_at - now)
