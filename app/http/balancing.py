"""Spreading clients over the web processes.

Whichever process wakes first would accept a whole burst of connections. Agents keep theirs open, so one core would
then serve them all while the others stood idle.
"""

import mmap
import time

_PLACES = 64  # Processes that share a place are only balanced less well.
_GIVE_WAY_SECONDS = 0.001

# Made before gunicorn forks, so all processes share it. Each holds its count plus one, and an unused place holds 0.
_counts = memoryview(mmap.mmap(-1, 4 * _PLACES)).cast("I")


def record(process: int, connections: int) -> None:
    _counts[process % _PLACES] = connections + 1


def forget(process: int) -> None:
    _counts[process % _PLACES] = 0


def give_way(connections: int) -> None:
    """Before accepting a connection, leave a moment for a process that has fewer. If it is stuck, this one goes on."""
    fewest = min(filter(None, _counts), default=1) - 1
    if connections > fewest + fewest // 8:
        time.sleep(_GIVE_WAY_SECONDS)
