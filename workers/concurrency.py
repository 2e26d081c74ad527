"""Who may run now, in this process. Each kind has its own places, so that a slow kind holds up no other."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from app.db.outbox import HANDLERS

THREADS_A_KIND = 50
PROCESSES_A_KIND = 2


class Turns:
    def __init__(self) -> None:
        self.closed = False
        self._changed = threading.Condition()
        self._lanes: dict[str, str] = {}  # Each with its kind.
        self._jobs: set[str] = set()

    @contextmanager
    def taking(self, kind: str, lane: str) -> Iterator[bool]:
        """Never waits. A row that is turned away stays in the outbox, where the schedule finds it."""
        places = PROCESSES_A_KIND if kind in HANDLERS and HANDLERS[kind].own_process else THREADS_A_KIND
        with self._changed:
            granted = lane not in self._lanes and list(self._lanes.values()).count(kind) < places
            if granted:
                self._lanes[lane] = kind
        try:
            yield granted
        finally:
            if granted:
                with self._changed:
                    del self._lanes[lane]
                    self._changed.notify_all()

    @contextmanager
    def working_on(self, job_id: str) -> Iterator[None]:
        self._jobs.add(job_id)
        try:
            yield
        finally:
            self._jobs.discard(job_id)

    def lanes(self) -> list[str]:
        return list(self._lanes)

    def jobs(self) -> list[str]:
        return list(self._jobs)

    def close(self, seconds: float) -> None:
        """Start nothing more, and give what is running this long to end."""
        self.closed = True
        with self._changed:
            self._changed.wait_for(lambda: not self._lanes, seconds)


turns = Turns()
