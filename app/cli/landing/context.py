"""What every part of the lander works with."""

from contextlib import suppress
from dataclasses import dataclass
from threading import Event

import click

from app.cli.failures import Json
from app.cli.landing.workbench import Workbench
from app.cli.redaction.redactor import Redactor
from app.cli.runner.checking import OUTPUT_CHARACTERS
from app.cli.runner.registration import Registration
from app.cli.runner.repository import Repository
from app.cli.streams.output import Output
from app.cli.terminal import printable


def _show(lines: str) -> None:
    with suppress(OSError):  # A closed terminal must not break the check.
        click.echo("landing | " + printable(lines).replace("\n", "\nlanding | "))


@dataclass(frozen=True)
class LanderContext:
    repository: Repository
    registration: Registration
    redactor: Redactor
    workbench: Workbench
    stopping: Event

    @classmethod
    def of(
        cls, repository: Repository, registration: Registration, redactor: Redactor, minutes: float
    ) -> "LanderContext":
        output = Output(redactor, _show)
        return cls(repository, registration, redactor, Workbench(repository, minutes, output), Event())

    def say(self, text: str) -> None:
        with suppress(OSError):  # A closed terminal must not stop a landing halfway.
            click.secho(self.clean(text, 2000), bold=True, err=True)

    def clean(self, text: str, limit: int) -> str:
        """The end of a command's output, with secrets removed."""
        text = self.redactor.text(printable(text)).strip()
        return text if len(text) <= limit else "…" + text[1 - limit :]

    def clean_check(self, check: Json) -> Json:
        command = self.redactor.text(check["command"])[:1000]
        return check | {"command": command, "output": self.clean(check["output"], OUTPUT_CHARACTERS)}

    def report_trunk(self, commit: str, failure: Json | None) -> None:
        self.registration.call(
            "/landings/trunk", {"commit": commit, "failedCheck": failure and self.clean_check(failure)}
        )
