"""What every part of the runner works with."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Event
from typing import TypeVar

import click

from app.cli.failures import Exit, Json, Refused
from app.cli.landing.lander import Lander
from app.cli.lease import TIMEOUT
from app.cli.logs.lines import as_text
from app.cli.logs.sending import ENTRY_CHARACTERS, LogSender
from app.cli.redaction.redactor import Redactor
from app.cli.runner.heartbeat import Heartbeat
from app.cli.runner.registration import Registration
from app.cli.runner.relay import Endpoint
from app.cli.runner.repository import Repository
from app.cli.server import Server
from app.cli.streams.events import Entry, Kind
from app.cli.terminal import printable

T = TypeVar("T")
SECONDS_TO_SEND_LOG = 20


class RunnerFault(Exception):
    """Something is wrong with this machine or checkout, and the next task would meet it too."""


@dataclass(frozen=True)
class AgentOptions:
    acp: bool = False
    ask: bool = False
    max_cost: float | None = None


@dataclass(frozen=True)
class Runner:
    server: Server
    registration: Registration
    endpoint: Endpoint
    command: list[str]
    repository: Repository | None
    minutes: float
    agent: AgentOptions = AgentOptions()
    lander: Lander | None = None
    stopping: Event = field(default_factory=Event)


@dataclass(frozen=True)
class Run:
    """One claimed task."""

    runner: Runner
    started: Json
    """The reply of `start_task`."""
    heartbeat: Heartbeat
    redactor: Redactor

    @property
    def id(self) -> str:
        return str(self.started["runId"])

    @property
    def task(self) -> str:
        return str(self.started["task"]["id"])

    @property
    def title(self) -> str:
        return str(self.started["task"]["title"])

    @property
    def token(self) -> str:
        return str(self.started["leaseToken"])

    @cached_property
    def log(self) -> LogSender:
        registration, server = self.runner.registration, replace(self.runner.server, timeout=TIMEOUT)
        return LogSender(lambda path, arguments: registration.call(path, arguments | {"runId": self.id}, server))

    def close_log(self) -> None:
        self.log.close(SECONDS_TO_SEND_LOG if self.may_retry() else 0)

    def record(self, entry: Entry) -> None:
        """Add to the log and the terminal. The entry must have had its secrets removed."""
        self.log.add(entry)
        if (text := as_text(entry)) is not None:
            with suppress(OSError):  # That nobody reads the runner's output must not break the command.
                click.echo(f"{self.task} | " + text.replace("\n", f"\n{self.task} | "))

    def show(self, lines: str) -> None:
        """All of a command's plain output passes through here, with its secrets removed."""
        plain = self.storable(lines)
        # Colour codes, such as grep's, can split a secret so that it is only recognised without them.
        self.record(Entry(Kind.OUTPUT, plain if plain == lines else self.redactor.text(plain)))

    def skip(self, size: int) -> None:
        self.log.skip(size)

    def say(self, text: str) -> None:
        text = self.redactor.text(self.storable(text))
        self.log.add(Entry(Kind.NOTE, f"{self.task} {text}"[:ENTRY_CHARACTERS]))
        with suppress(OSError):  # A closed terminal must not keep the task from being completed or released.
            click.secho(f"{self.task} {text}", bold=True, err=True)

    @staticmethod
    def storable(text: str) -> str:
        """Without control characters, or the half characters that JSON escapes and file names can hold."""
        return printable(text).encode(errors="replace").decode()

    def clean(self, output: str, limit: int) -> str:
        """The end of a command's output, with secrets and control characters removed."""
        text = self.redactor.text(printable(output)).strip()
        return text if len(text) <= limit else "…" + text[1 - limit :]

    def with_retries(self, call: Callable[[], T]) -> T:
        """Outlast a restart of the server, for as long as the lease does. A patch has no lease left to lose."""
        while True:
            try:
                return call()
            except Refused as refusal:
                if refusal.kind not in (Exit.UNREACHABLE, Exit.TRY_LATER) or not self.may_retry():
                    raise
            time.sleep(self.heartbeat.grace)

    def may_retry(self) -> bool:
        is_overdue = self.heartbeat.is_overdue() and self.heartbeat.lost != "completed"
        return not (is_overdue or self.runner.stopping.is_set())

    def call(self, path: str, **arguments: object) -> Json:
        """With the lease."""
        return self.with_retries(lambda: self.runner.server.call("POST", path, {"leaseToken": self.token, **arguments}))

    def call_as_runner(self, path: str, **arguments: object) -> Json:
        """With the runner's key, which still works once the lease has ended."""
        return self.with_retries(lambda: self.runner.registration.call(path, {"runId": self.id, **arguments}))
