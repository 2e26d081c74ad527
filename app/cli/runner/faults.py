"""Telling a fault of the runner's own, such as a spent quota, from a task that fails."""

import re
import time
from collections.abc import Callable
from contextlib import suppress
from threading import Lock

import click

from app.cli.failures import Refused
from app.cli.runner.context import Run
from app.cli.runner.registration import Registration

# Clients retry a spent quota for a few minutes before they give up.
QUICK_SECONDS = 240
FAILURES_IN_A_ROW = 3
FIRST_WAIT, LONGEST_WAIT = 5, 15 * 60
MOST_AVOIDED = 20
_QUICK_FAILURES = "Its runs fail quickly, on different tasks."
_ADVICE = "No task is blamed. It tries again by itself, less and less often, and this goes away when a run succeeds."
_OUTAGE = re.compile(
    r"quota|(usage|rate|session|weekly)[ _-]?limit|hit your limit|too many requests|credit balance|overloaded"
    r"|resource[ _]exhausted|service unavailable|api error|stream disconnected|invalid api key",
    re.IGNORECASE,
)
_LAST_WORDS = 500


def names_an_outage(output: str) -> bool:
    """Whether a failed command's last words blame its model's API."""
    return bool(_OUTAGE.search(output[-_LAST_WORDS:]))


class Faults:
    """Three quick failures in a row, on at least two tasks, are the runner's fault. So is a worktree it cannot make.

    Where only one task is ready, no other can show whose fault it is, and the command's own words decide.
    """

    def __init__(self, registration: Registration) -> None:
        self._registration, self._lock = registration, Lock()
        self.is_faulty = False
        self._wait, self._retry_at = 0.0, 0.0
        self._may_have_alert = True  # An earlier process may have left one.
        self._streak: list[Run] = []
        self._failed: list[str] = []  # The tasks that have failed since the last success, the latest last.
        self._excused: set[str] = set()  # Those that failed during the last fault.
        self._blamed: set[str] = set()  # Those that fail while other tasks succeed.

    @property
    def avoid(self) -> list[str] | None:
        """The tasks to skip next: only trying another task shows whether the task or the runner was at fault."""
        return self._failed[-MOST_AVOIDED:] or None

    def must_wait(self) -> bool:
        return self.is_faulty and time.time() < self._retry_at and not self._registration.retry_now.is_set()

    def succeeded(self, run: Run) -> None:
        with self._lock:
            if self.is_faulty:
                click.echo("The runner works again.", err=True)
                self._excused = set(self._failed)
            else:
                self._blamed |= set(self._failed)
            self._blamed.discard(run.task)
            self._streak, self._failed, self._wait, self.is_faulty = [], [], 0, False
            if self._may_have_alert:
                with suppress(Refused):
                    run.with_retries(lambda: self._registration.call("/runners/recovered", {}))
                    self._may_have_alert = False

    def failed(self, run: Run, why: str, output: str, release: Callable[[], None], *, is_own: bool = False) -> None:
        """Give the run back: by `release` if it may be the task's fault. `is_own` says that it looks like ours."""
        with self._lock:
            if not self._failed and run.task in self._excused:  # It failed before the last success too.
                self._blamed.add(run.task)
            self._failed = [*(task for task in self._failed if task != run.task), run.task]
            is_ours = self.is_faulty
            if is_ours or run.task not in self._blamed:
                self._streak.append(run)
                is_streak = len(self._streak) >= FAILURES_IN_A_ROW and len({each.task for each in self._streak}) > 1
                # Other runners may have had the task's earlier runs, so this one's streak can be short.
                is_outage = run.started["fencingToken"] >= FAILURES_IN_A_ROW and names_an_outage(output)
                is_ours = is_ours or is_own or is_streak or is_outage
            cause = "Its agent's API seems to be down or spent." if names_an_outage(output) else _QUICK_FAILURES
            message = why if is_own else f"{cause} {why}"
            if not (is_ours and self._report(run, message, output)):
                release()

    def _report(self, run: Run, why: str, output: str) -> bool:
        if not self.must_wait():  # Runs that fail side by side are one try.
            self._wait = min(max(FIRST_WAIT, 2 * self._wait), LONGEST_WAIT)
        self.is_faulty = self._may_have_alert = True
        self._retry_at = time.time() + self._wait
        fault = {"runs": [each.id for each in self._streak[-100:]], "retrySeconds": int(self._wait)}
        said = {"message": f"{run.clean(why, 3000)}\n\n{_ADVICE}", "detail": output or None}
        try:
            run.with_retries(lambda: self._registration.call("/runners/fault", fault | said))
        except Refused:
            return False
        finally:
            self._registration.retry_now.clear()
        self._streak = []
        run.say(f"released, and not counted against the task. {why}")
        return True
