"""Telling other processes what has committed. A message lost in Redis causes a delay, never a loss."""

import atexit
import logging
import os
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import orjson
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from app.core.settings import settings
from app.db import outbox, watchers

CHANNEL = "dibs:changes"
_BATCH_SECONDS = 0.025
log = logging.getLogger(__name__)


@cache
def redis() -> Redis:
    """Fails at once when Redis is down, rather than retrying while somebody waits."""
    return Redis.from_url(
        settings().redis_url,
        socket_connect_timeout=1,
        socket_timeout=2,
        health_check_interval=30,
        retry=Retry(NoBackoff(), 1),
    )


def redis_is_up() -> bool:
    try:
        return bool(redis().ping())
    except RedisError:
        return False


class _Announcer:
    """Writes to Redis from its own thread, so that no request waits on it, and batches a burst into one message."""

    def __init__(self) -> None:
        self.name = secrets.token_hex(8)
        self._lock = threading.Lock()
        self._sending = threading.Lock()
        self._topics: defaultdict[int, set[str]] = defaultdict(set)
        self._jobs: list[str] = []
        self._waiting = threading.Event()
        threading.Thread(target=self._run, name="announcer", daemon=True).start()
        atexit.register(self.flush)

    def add(self, workspace_id: int | None, topics: Iterable[str], jobs: Iterable[str]) -> None:
        with self._lock:
            if workspace_id is not None:
                self._topics[workspace_id].update(topics)
            self._jobs.extend(jobs)
        self._waiting.set()

    def flush(self) -> None:
        with self._sending:
            with self._lock:
                topics, self._topics = self._topics, defaultdict(set)
                jobs, self._jobs = self._jobs, []
            try:
                if topics:
                    redis().publish(CHANNEL, orjson.dumps([self.name, list(topics.items())], default=list))
                if jobs:
                    outbox.enqueue(redis(), jobs)
            except RedisError as error:
                log.debug("Redis is down; polling will cover for it: %s", error)

    def _run(self) -> None:
        while self._waiting.wait():
            self._waiting.clear()
            self.flush()
            time.sleep(_BATCH_SECONDS)


@cache
def _announcer(_process: int) -> _Announcer:
    return _Announcer()


def announce(workspace_id: int | None, topics: Iterable[str] = (), jobs: Iterable[str] = ()) -> None:
    """Call after commit."""
    if workspace_id is not None:
        watchers.wake(workspace_id, topics)
    _announcer(os.getpid()).add(workspace_id, topics, jobs)


def flush() -> None:
    """For a process that is about to end without running exit handlers, as a forked job does."""
    _announcer(os.getpid()).flush()


def listen() -> None:
    """Pass other processes' announcements to this one's watchers, until shutdown."""
    own = _announcer(os.getpid()).name
    while not watchers.closing.is_set():
        try:
            with redis().pubsub(ignore_subscribe_messages=True) as subscription:
                subscription.subscribe(CHANNEL)
                while not watchers.closing.is_set():
                    if message := subscription.get_message(timeout=1):
                        sender, changes = orjson.loads(message["data"])
                        for workspace_id, topics in changes if sender != own else ():
                            watchers.wake(workspace_id, topics)
        except RedisError:
            watchers.closing.wait(1)
