"""What differs between Linux, macOS and Windows. The command line reads this too, so it imports little."""

import os
from contextlib import suppress
from typing import IO

try:
    import fcntl
except ImportError:
    IS_UNIX = False  # Windows also lacks the signals and process groups by which Dibs controls other programs.
else:
    IS_UNIX = True


def flush_to_disk(descriptor: int) -> None:
    """Make what was written outlast a power cut. On macOS, `fsync` leaves it in the drive's own cache."""
    os.fsync(descriptor)
    if IS_UNIX and (full_sync := getattr(fcntl, "F_FULLFSYNC", None)):
        with suppress(OSError):  # Network and foreign file systems do not offer it.
            fcntl.fcntl(descriptor, full_sync)


def lock_until_closed(file: IO[str]) -> None:
    """Windows takes no lock. Only refreshing a login asks for one there, and the server tolerates two at once."""
    if IS_UNIX:
        fcntl.flock(file, fcntl.LOCK_EX)
