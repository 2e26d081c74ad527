"""Finding and ending every process that a command started."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

# Every process of a command inherits this variable, so one that has left its group and its parent is still known.
FAMILY_VARIABLE = "PROCESS_FAMILY"


def stop_all(find: Callable[[], set[psutil.Process]], grace: float) -> None:
    family = find()
    _signal(family, signal.SIGTERM)
    deadline = time.monotonic() + grace
    while time.monotonic() < deadline and any(map(is_alive, family)):
        time.sleep(0.01)
    killed: set[psutil.Process] = set()
    # More processes may start while these are being stopped.
    while family and (family := {each for each in (family | find()) - killed if is_alive(each)}):
        _signal(family, signal.SIGKILL)
        killed |= family


def family_of(leader: int, mark: str) -> set[psutil.Process]:
    """A process group, whatever carries its mark, and their descendants."""
    family: set[psutil.Process] = set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getpgid(process.pid) == leader or process.environ().get(FAMILY_VARIABLE) == mark:
                family |= {process, *process.children(recursive=True)}
    return family


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _signal(family: set[psutil.Process], number: int) -> None:
    for process in family:
        with suppress(psutil.Error):
            process.send_signal(number)
