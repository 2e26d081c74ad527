"""One task, from its claim to its receipt or its release."""

import math
import re
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import click

from app.cli import private
from app.cli.failures import Exit, Json, Refused
from app.cli.git import GitFailed
from app.cli.hooks.fence import fence, unfence
from app.cli.lease import GIVEN_UP, release
from app.cli.runner.heartbeat import Heartbeat
from app.cli.runner.presets import prepare
from app.cli.runner.process import Command
from app.cli.runner.relay import Endpoint
from app.cli.runner.worktrees import Repository, Worktree
from app.cli.server import Server
from app.cli.show import whole_task
from app.cli.terminal import printable

TAIL_CHARACTERS = 3000
LISTED_COMMITS = 20
# For a command that has handed in its receipt and is saying goodbye.
WIND_DOWN_SECONDS = 60


@dataclass(frozen=True)
class Setup:
    server: Server
    endpoint: Endpoint
    command: list[str]
    repository: Repository | None
    minutes: float
    stopping: Event = field(default_factory=Event)


class Attempt:
    def __init__(self, setup: Setup, started: Json) -> None:
        self.setup, self.started = setup, started
        self.id, self.token = started["task"]["id"], started["leaseToken"]
        self.heartbeat = Heartbeat(setup.server.url, started)

    def run(self) -> bool:
        """False after a fault of this machine's, which the next task would meet too."""
        repository = self.setup.repository
        self._say(f"started: {self.started['task']['title']}")
        try:
            # After a force-release this task's last command may still be on its way out of the worktree.
            with private.locked(repository.shelf / f"{self.id}.lock") if repository else nullcontext():
                worktree = self._worktree(repository) if repository else None
                self._settle(worktree, *self._work(worktree))
                if worktree and self.heartbeat.lost in (None, *GIVEN_UP):
                    unfence(worktree.path, self.token)
                self.heartbeat.worktree = None
                if repository and worktree and (why := repository.tidy(worktree)):
                    self._say(f"kept {worktree.path}: {why}")
        except (GitFailed, OSError, Refused) as error:
            self._release(f"The runner could not go on: {error}")
            return not isinstance(error, OSError)
        finally:
            self.heartbeat.stop()
        return True

    def _worktree(self, repository: Repository) -> Worktree:
        earlier = self.started.get("briefing", {}).get("previousRun", {}).get("branch")
        worktree = repository.worktree_for(self.id, self.started["task"]["title"], earlier)
        fence(worktree.path, self.setup.server.url, self.started)
        self.heartbeat.worktree = worktree.path
        self._persist(lambda: self._call("/runs/progress", branch=worktree.branch))
        return worktree

    def _work(self, worktree: Worktree | None) -> tuple[str | None, str]:
        """Why the command failed, if it did, and the last of its output."""
        setup, folder = self.setup, Path.cwd()
        handover = {name: self.started[name] for name in ("task", "runId", "leaseToken", "fencingToken")}
        handover["briefing"] = self.started.get("briefing", {})
        if "cut" in self.started:
            handover["text"] = self._persist(lambda: whole_task(setup.server, self.id))["text"]
        if worktree and setup.repository:
            handover["branch"] = worktree.branch
            folder = worktree.path / setup.repository.subfolder
            folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="dibs-run-") as files:
            launch = prepare(setup.command, setup.server.url, setup.endpoint, handover, Path(files), folder)
            command = Command(launch, folder, self.heartbeat.grace, self._allowed_until(), self._show)
            try:
                failure = self._watch(command)
            finally:
                tail = command.stop(self.heartbeat.grace)
            tail = tail if failure else launch.last_message() or tail
        return failure, printable(self._without_secrets(tail)).strip()[-TAIL_CHARACTERS:]

    def _allowed_until(self) -> float:
        return math.inf if self.heartbeat.lost else self.heartbeat.deadline - self.heartbeat.grace

    def _watch(self, command: Command) -> str | None:
        limit = time.monotonic() + self.setup.minutes * 60
        allowed = 0.0
        while (code := command.exit_code(within=0.05)) is None:
            until = self._allowed_until()
            if until != allowed:
                command.allow_until(allowed := until)
            if self.heartbeat.lost in GIVEN_UP:
                limit = min(limit, time.monotonic() + WIND_DOWN_SECONDS)
            elif self.heartbeat.lost:
                return "The lease was lost."
            elif self.heartbeat.is_overdue():
                return "The lease could not be renewed in time, so the command was stopped."
            if self.setup.stopping.is_set():
                return "The runner was stopped."
            if time.monotonic() > limit:
                return f"The command was stopped at its time limit of {self.setup.minutes:g} minutes."
        if code < 0:
            return f"The command was ended by signal {-code}."
        return f"The command exited with code {code}." if code else None

    def _settle(self, worktree: Worktree | None, failure: str | None, tail: str) -> None:
        while not (lease := self.heartbeat.renew())["ok"] and not self.heartbeat.lost and self._may_retry():
            time.sleep(self.heartbeat.grace)
        if self.heartbeat.lost in GIVEN_UP:
            self._say(f"{self.heartbeat.lost} by the command")
        elif self.heartbeat.lost:
            self._say(f"lease lost ({self.heartbeat.lost}); the command is stopped")
        elif lease.get("openQuestions") or lease.get("unreadAnswers"):
            self._release("The command asked a question, and will be run again with the answer.", tail)
        elif failure:
            self._release(failure, tail)
        else:
            self._complete(worktree, tail)

    def _complete(self, worktree: Worktree | None, tail: str) -> None:
        commits = worktree.new_commits()[-LISTED_COMMITS:] if worktree else []
        unknowns = ["The command handed in no receipt: this is the end of its output."]
        if worktree and worktree.has_uncommitted_changes():
            unknowns.append(f"Changes that are not committed remain in {worktree.path}.")
        receipt = {
            "outcome": tail or "The command succeeded and printed nothing.",
            "artifacts": [{"kind": "commit", "uri": commit} for commit in commits],
            "unknowns": unknowns,
            "needsReview": True,
        }
        reply = self._persist(lambda: self._call("/runs/complete", **receipt))
        self._say(f"completed, and now in {reply['state']}")

    def _release(self, why: str, tail: str = "") -> None:
        note = f"{why[:900]}\n\n{tail}".strip()
        try:
            self._persist(lambda: release(self.setup.server.url, self.token, note))
            self._say(f"released. {why}")
        except Refused as refusal:
            self._say(f"{why} It could not be released: {refusal.message}")

    def _call(self, path: str, **arguments: object) -> Json:
        return self.setup.server.call("POST", path, {"leaseToken": self.token, **arguments})

    def _persist(self, call: Callable[[], Json]) -> Json:
        """Outlast a restart of the server, for as long as the lease does."""
        while True:
            try:
                return call()
            except Refused as refusal:
                if refusal.kind not in (Exit.UNREACHABLE, Exit.TRY_LATER) or not self._may_retry():
                    raise
            time.sleep(self.heartbeat.grace)

    def _may_retry(self) -> bool:
        return not (self.heartbeat.is_overdue() or self.setup.stopping.is_set())

    def _without_secrets(self, text: str) -> str:
        secrets = (self.token, self.setup.endpoint.token)
        return re.sub("|".join(map(re.escape, secrets)), "[token]", text)

    def _show(self, line: str) -> None:
        click.echo(f"{self.id} | {printable(self._without_secrets(line))}")

    def _say(self, text: str) -> None:
        with suppress(OSError):  # A closed terminal must not keep the task from being settled.
            click.secho(printable(f"{self.id} {text}"), bold=True, err=True)
