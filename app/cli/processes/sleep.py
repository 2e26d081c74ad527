"""Noticing that this machine was asleep."""

import time

# The server may have slept too, and then keeps the lease. The runner has this long after waking to find out.
SECONDS_TO_ASK = 10.0
_GAP_SECONDS = 1.5


class SleepDetector:
    """For a loop that turns at least twice a second. It reads the wall clock, which goes on while a laptop sleeps."""

    def __init__(self) -> None:
        self._last_look = time.time()

    def has_slept(self) -> bool:
        before, self._last_look = self._last_look, time.time()
        return self._last_look - before > _GAP_SECONDS
