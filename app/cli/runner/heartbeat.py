"""Renewing a run's lease in the background, and knowing when it can no longer be counted on."""

import time
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

from app.cli.failures import Exit, Json, Refused
from app.cli.hooks.fence import move_fence
from app.cli.lease import renew, seconds_until_renewal, wait_for_ending
from app.cli.processes.sleep import SECONDS_TO_ASK


class Heartbeat:
    def __init__(self, url: str, started: Json) -> None:
        self._url, self._token = url, started["leaseToken"]
        self._pause = seconds_until_renewal(started)
        # Until the first renewal says how long is left. This machine's clock may not be the server's.
        self.deadline: float = time.time() + started["renewEverySeconds"]
        self.lost: str | None = None
        self.worktree: Path | None = None
        self._done, self._wake = False, Event()
        Thread(target=self._beat, daemon=True).start()
        Thread(target=self._listen, daemon=True).start()

    @property
    def grace(self) -> float:
        """How long a command gets to end politely: short enough that it is gone within a renewal period."""
        return self._pause / 2

    def is_overdue(self) -> bool:
        # By the wall clock, which keeps going while a laptop sleeps.
        return time.time() > self.deadline - 2 * self.grace

    def ask_after_sleep(self) -> None:
        """Only the server knows whether the lease outlasted this machine's sleep, so the deadline waits for it."""
        self.deadline = max(self.deadline, time.time() + SECONDS_TO_ASK + 2 * self.grace)
        self._wake.set()

    def renew(self) -> Json:
        asked_at = time.time()
        try:
            reply = renew(self._url, self._token)
        except Refused as refusal:
            if refusal.kind in (Exit.LEASE_LOST, Exit.NOT_ALLOWED):
                self.lost = refusal.reply.get("reason", refusal.code)
            reply = refusal.reply
        else:
            # A reply to a request from before a sleep must not take back the time that was allowed for asking.
            self.deadline, self._pause = (
                max(self.deadline, asked_at + reply["secondsLeft"]),
                seconds_until_renewal(reply),
            )
        if self.worktree:
            move_fence(self.worktree, self._token, reply)
        return reply

    def stop(self) -> None:
        self._done = True
        self._wake.set()

    def _beat(self) -> None:
        while not (self.lost or self._done):
            # After a failure, soon enough to try a few times while the network comes back from a sleep.
            self._wake.wait(self._pause if self.renew()["ok"] else min(self._pause, SECONDS_TO_ASK / 4))
            self._wake.clear()

    def _listen(self) -> None:
        """A person's Stop must not wait for the next renewal."""
        while not (self.lost or self._done):
            asked_at = time.monotonic()
            with suppress(Refused):
                if wait_for_ending(self._url, self._token):
                    self._wake.set()  # The renewal learns how it ended.
                    return
            # A server that is busy, stopping or down answers at once.
            time.sleep(max(0, asked_at + 1 - time.monotonic()))
