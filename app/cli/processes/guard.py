"""The parent of each command, which ends all of the command's processes even when the runner cannot.

It talks to the runner over the socket that is its standard input. The runner sends what to run, and then keeps saying
how long the lease is good for. The guard answers with the command's process id and, later, its exit code. If the runner
says `stop`, is killed, or is suspended past that time, the guard stops the command.
"""

import ctypes
import json
import os
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from app.cli.processes.sleep import SECONDS_TO_ASK, SleepDetector
from app.cli.processes.stopping import FAMILY_VARIABLE, family_of, stop_all

LOOK_EVERY = 0.5
_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    sleep = SleepDetector()
    runner = socket.socket(fileno=sys.stdin.fileno())
    received = b""
    while b"\n" not in received:
        if not (more := runner.recv(1 << 16)):
            return
        received += more
    order = json.loads(received)
    adopts_orphans = sys.platform == "linux" and ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    child_ended = _wake_when_a_child_ends()
    try:
        with Path(order["stdin"]).open("rb") as given:
            command = subprocess.Popen(
                order["argv"], cwd=order["folder"], env=order["env"], stdin=given, start_new_session=True
            )
    except OSError as error:
        _send(runner, {"errno": error.errno, "error": error.strerror, "filename": error.filename})
        return
    was_asked = False
    try:
        _send(runner, {"pid": command.pid})
        was_asked = _watch(runner, child_ended, command.pid, order["until"], sleep)
    finally:
        marked = partial(family_of, command.pid, order["env"][FAMILY_VARIABLE])
        stop_all(_descendants if adopts_orphans else marked, order["grace"])
        if order["files"] and not was_asked:
            shutil.rmtree(order["files"], ignore_errors=True)  # They hold tokens.


def _watch(runner: socket.socket, child_ended: int, leader: int, deadline: float, sleep: SleepDetector) -> bool:
    """Returns when the command is to be stopped: True if the runner asked for that, and will clean up itself."""
    unread = b""
    while True:
        ready = select.select([runner.fileno(), child_ended], [], [], LOOK_EVERY)[0]
        if child_ended in ready:
            os.read(child_ended, 1 << 12)
            if (code := _reap().get(leader)) is not None:
                _send(runner, {"exit": code})
        if runner.fileno() in ready:
            if not (more := runner.recv(1 << 16)):
                return False
            *deadlines, unread = (unread + more).split(b"\n")
            if b"stop" in deadlines:
                return True
            deadline = max([deadline, *map(float, deadlines)])
        now = time.time()  # Read first, or the machine could fall asleep between the next two steps.
        if sleep.has_slept():
            deadline = max(deadline, time.time() + SECONDS_TO_ASK)
        if now > deadline:
            return False


def _wake_when_a_child_ends() -> int:
    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.set_wakeup_fd(writable)
    signal.signal(signal.SIGCHLD, lambda _number, _frame: None)
    return readable


def _reap() -> dict[int, int]:
    """The exit codes of the children that have ended, adopted ones included."""
    codes = {}
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])
    return codes


def _descendants() -> set[psutil.Process]:
    return set(psutil.Process().children(recursive=True))


def _send(runner: socket.socket, message: dict[str, object]) -> None:
    with suppress(OSError):
        runner.sendall(json.dumps(message).encode() + b"\n")


if __name__ == "__main__":
    with suppress(ConnectionError):
        main()
