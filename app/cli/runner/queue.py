"""Claiming the runner's next task, and waiting for one."""

import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from uuid import uuid4

import click

from app.cli.exchange import LONGEST_WAIT
from app.cli.failures import Exit, Json, Refused
from app.cli.runner.context import Runner
from app.cli.runner.faults import Faults
from app.cli.server import POLL_GAP_SECONDS
from app.cli.terminal import printable

RETRY_SECONDS = 2


class Queue:
    def __init__(self, runner: Runner, wanted: Json) -> None:
        self.runner, self.wanted = runner, wanted
        self.faults = Faults(runner.registration)

    def next(self, running: set[Future[None]], drain: bool) -> Json | None:
        """None when there is no more to do, or when draining and the runner has a fault of its own."""
        # If a reply is lost on the way, asking again under this id returns the same run.
        execution, said = uuid4().hex, None
        while not self.runner.stopping.is_set():
            busy = [attempt for attempt in running if not attempt.done()]
            if lander := self.runner.lander:
                lander.raise_fault()
            # Asked before the claim, since a landing that ends between the two may unblock a task.
            is_landing = bool(lander and drain and lander.has_work())
            if self.faults.is_faulty and (busy or drain or self.faults.must_wait()):  # One try at a time.
                if drain and not busy:
                    return None
                time.sleep(0.1)
                continue
            patience = 0 if said is None else RETRY_SECONDS if drain else LONGEST_WAIT
            try:
                this_try = {"executionId": execution, "waitSeconds": patience, "avoid": self.faults.avoid}
                return self.runner.registration.call("/runs", self.wanted | this_try)
            except Refused as refusal:
                if refusal.kind not in (Exit.TRY_LATER, Exit.UNREACHABLE):
                    raise
                if drain and self._is_empty(refusal):
                    if not (busy or is_landing):
                        click.echo("No task is ready.", err=True)
                        return None
                    # Finishing a task may unblock another.
                    if lander and is_landing:
                        lander.wait_for_progress()
                    else:
                        wait(busy, RETRY_SECONDS, FIRST_COMPLETED)
                    said = None
                    continue
                if refusal.code != said:
                    click.echo(printable(f"Waiting. {refusal.message}"), err=True)
                if refusal.code in ("unreachable", "rate_limited"):
                    time.sleep(refusal.reply.get("retryAfterSeconds", RETRY_SECONDS))
                elif patience:
                    time.sleep(POLL_GAP_SECONDS)
                said = refusal.code
        return None

    def _is_empty(self, refusal: Refused) -> bool:
        if refusal.code not in ("attention_queue_full", "paused", "budget_spent"):
            return refusal.code == "nothing_ready"
        # These are worth waiting out only if there is work behind them.
        wanted = {"state": "todo", "projectId": self.wanted["projectId"], "labels": self.wanted["labels"]}
        try:
            todo = self.runner.server.call("GET", "/tasks", wanted)
        except Refused:  # The next claim meets the same trouble, and knows whether to wait.
            return False
        return "nextCursor" not in todo and all(task.get("blocked") for task in todo["tasks"])
