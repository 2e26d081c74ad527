"""Renewing a run's lease in the background, and knowing when it can no longer be counted on."""

import time
from pathlib import Path
from threading import Event, Thread

from app.cli.failures import Exit, Json, Refused
from app.cli.hooks.fence import move_fence
from app.cli.lease import pause_after, renew


class Heartbeat:
    def __init__(self, url: str, started: Json) -> None:
        self._url, self._token = url, started["leaseToken"]
        self._pause = pause_after(started)
        # Until the first renewal says how long is left. This machine's clock may not be the server's.
        self.deadline: float = time.time() + started["renewEverySeconds"]
        self.lost: str | None = None
        self.worktree: Path | None = None
        self._done = Event()
        Thread(target=self._beat, daemon=True).start()

    @property
    def grace(self) -> float:
        """How long a command gets to end politely: short enough that it is gone within a renewal period."""
        return self._pause / 2

    def is_overdue(self) -> bool:
        # By the wall clock, which keeps going while a laptop sleeps.
        return time.time() > self.deadline - 2 * self.grace

    def renew(self) -> Json:
        asked_at = time.time()
        try:
            reply = renew(self._url, self._token)
        except Refused as refusal:
            if refusal.kind in (Exit.LEASE_LOST, Exit.NOT_ALLOWED):
                self.lost = refusal.reply.get("reason", refusal.code)
            reply = refusal.reply
        else:
            self.deadline, self._pause = asked_at + reply["secondsLeft"], pause_after(reply)
        if self.worktree:
            move_fence(self.worktree, self._token, reply)
        return reply

    def stop(self) -> None:
        self._done.set()

    def _beat(self) -> None:
        self.renew()
        while not self.lost and not self._done.wait(self._pause):
            self.renew()
