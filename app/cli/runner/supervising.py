"""Running a command under a task's lease: until it ends, its time is up, or the lease can no longer be counted on."""

import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from app.cli.lease import GIVEN_UP
from app.cli.processes.process import Command, Launch
from app.cli.processes.sleep import SleepDetector
from app.cli.runner.context import Run
from app.cli.streams.output import Output

# How long a command may keep running after it has handed in its receipt.
WIND_DOWN_SECONDS = 60
SECONDS_TO_REPORT = 3


class Outcome(NamedTuple):
    exit_code: int | None
    """None if it had to be stopped."""
    failure: str | None
    output: str


def supervise(
    run: Run,
    launch: Launch,
    folder: Path,
    output: Output | None = None,
    reason_to_stop: Callable[[], str | None] = lambda: None,
) -> Outcome:
    """`reason_to_stop` is asked many times a second."""
    sleep = SleepDetector()
    if run.heartbeat.is_overdue():  # The machine may have slept while the worktree was being made.
        run.heartbeat.renew()
    output = output or Output(run.redactor, run.show, run.skip)
    command = Command(launch, folder, run.heartbeat.grace, _allowed_until(run), output)
    try:
        code, failure = _watch(run, command, sleep, reason_to_stop)
        if code is None and launch.reports_when_interrupted:
            command.interrupt(min(run.heartbeat.grace, SECONDS_TO_REPORT))
    finally:
        tail = command.stop()
    return Outcome(code, failure, tail)


def _allowed_until(run: Run) -> float:
    return math.inf if run.heartbeat.lost else run.heartbeat.deadline - run.heartbeat.grace


def _watch(
    run: Run, command: Command, sleep: SleepDetector, reason_to_stop: Callable[[], str | None]
) -> tuple[int | None, str | None]:
    heartbeat, minutes = run.heartbeat, run.runner.minutes
    limit = time.monotonic() + minutes * 60
    allowed = 0.0
    while (code := command.exit_code(within=0.05)) is None:
        is_overdue = heartbeat.is_overdue()  # Read first, or the machine could fall asleep between the two steps.
        if sleep.has_slept():
            heartbeat.ask_after_sleep()
            is_overdue = False
        if (until := _allowed_until(run)) != allowed:
            command.allow_until(allowed := until)
        if heartbeat.lost in GIVEN_UP:
            limit = min(limit, time.monotonic() + WIND_DOWN_SECONDS)
        elif heartbeat.lost:
            return None, "The lease was lost."
        elif is_overdue:
            return None, "The lease could not be renewed in time, so the command was stopped."
        if run.runner.stopping.is_set():
            return None, "The runner was stopped."
        if reason := reason_to_stop():
            return None, reason
        if time.monotonic() > limit:
            return None, f"The command was stopped at its time limit of {minutes:g} minutes."
    if code < 0:
        return code, f"The command was ended by signal {-code}."
    return code, f"The command exited with code {code}." if code else None
