"""Ending a command's processes, even when the runner cannot.

Run as a program, this is a command's guard. The runner keeps telling it how long the lease is good for. If the runner
is killed, or is suspended past that time, the guard stops the command, since the task is about to go to someone else.
"""

import os
import select
import shutil
import signal
import sys
import time
from contextlib import suppress

import psutil

LOOK_EVERY = 0.5


def stop_family(leader: int, grace: float) -> None:
    """End a process group, and the descendants of its leader: agent clients give each shell command its own group."""
    family = _family(leader)
    _signal(leader, family, signal.SIGTERM)
    deadline = time.monotonic() + grace
    while time.monotonic() < deadline and any(map(is_alive, family)):
        time.sleep(0.02)
    _signal(leader, family + _family(leader), signal.SIGKILL)  # It may have grown meanwhile.


def _family(leader: int) -> list[psutil.Process]:
    family: list[psutil.Process] = []
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if os.getpgid(process.pid) == leader:
                family += [process, *process.children(recursive=True)]
    return family


def _signal(leader: int, family: list[psutil.Process], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, number)
    for process in set(family):
        with suppress(psutil.Error, OSError):
            if os.getpgid(process.pid) != leader:
                process.send_signal(number)


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def guard(leader: int, grace: float, deadline: float, files: str) -> None:
    while True:
        if select.select([sys.stdin], [], [], LOOK_EVERY)[0]:
            if not (deadlines := os.read(sys.stdin.fileno(), 1 << 20).split()):
                break
            deadline = float(deadlines[-1])
        elif time.time() > deadline:
            break
    stop_family(leader, grace)
    shutil.rmtree(files, ignore_errors=True)  # They hold tokens.


if __name__ == "__main__":
    guard(int(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3]), sys.argv[4])
