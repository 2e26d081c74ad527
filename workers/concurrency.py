"""Limits on what runs at once in this process. Each kind of job has its own slots, so a slow kind delays no other."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from app.db.outbox import HANDLERS

THREADS_PER_KIND = 50
PROCESSES_PER_KIND = 2


class Slots:
    def __init__(self) -> None:
        self.closed = False
        self._changed = threading.Condition()
        self._kind_by_lane: dict[str, str] = {}
        self._job_ids: set[str] = set()

    def has_room(self, kind: str) -> bool:
        limit = PROCESSES_PER_KIND if kind in HANDLERS and HANDLERS[kind].own_process else THREADS_PER_KIND
        return list(self._kind_by_lane.values()).count(kind) < limit

    @contextmanager
    def try_acquire(self, kind: str, lane: str) -> Iterator[bool]:
        """Never waits. A row that gets no slot stays in the outbox, and is scheduled again."""
        with self._changed:
            acquired = lane not in self._kind_by_lane and self.has_room(kind)
            if acquired:
                self._kind_by_lane[lane] = kind
        try:
            yield acquired
        finally:
            if acquired:
                with self._changed:
                    del self._kind_by_lane[lane]
                    self._changed.notify_all()

    @contextmanager
    def running(self, job_id: str) -> Iterator[None]:
        self._job_ids.add(job_id)
        try:
            yield
        finally:
            self._job_ids.discard(job_id)

    def busy_lanes(self) -> list[str]:
        return list(self._kind_by_lane)

    def running_jobs(self) -> list[str]:
        return list(self._job_ids)

    def close(self, seconds: float) -> None:
        """Start nothing more, and give what is running this long to end."""
        self.closed = True
        with self._changed:
            self._changed.wait_for(lambda: not self._kind_by_lane, seconds)


slots = Slots()
