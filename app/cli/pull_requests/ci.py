"""A commit's CI, which GitHub keeps in two lists: check runs and statuses."""

from dataclasses import dataclass
from enum import Enum, auto

from app.cli.failures import Json
from app.cli.pull_requests.github import GitHub


class Outcome(Enum):
    PASSED = auto()
    RUNNING = auto()
    FAILED = auto()
    STOPPED = auto()
    """Cancelled, or waiting for a person's approval. That says nothing about the code."""


_OUTCOMES: dict[str | None, Outcome] = {
    **dict.fromkeys(("success", "neutral", "skipped"), Outcome.PASSED),
    **dict.fromkeys(("failure", "error", "timed_out", "startup_failure"), Outcome.FAILED),
    **dict.fromkeys(("pending", None), Outcome.RUNNING),
}


@dataclass(frozen=True)
class Check:
    name: str
    outcome: Outcome
    report: str


def checks_of(github: GitHub, commit: str) -> list[Check]:
    runs = [_from_run(run) for run in github.check_runs(commit) or []]
    return runs + [_from_status(status) for status in github.statuses(commit) or []]


def named(checks: list[Check], outcome: Outcome) -> list[str]:
    return sorted({check.name for check in checks if check.outcome == outcome})


def _from_run(run: Json) -> Check:
    said = [run["output"].get(part) for part in ("title", "summary", "text")]
    return _check(run["name"], run["conclusion"], [*said, run["html_url"] or run["details_url"]])


def _from_status(status: Json) -> Check:
    return _check(status["context"], status["state"], [status["description"], status["target_url"]])


def _check(name: str, result: str | None, said: list[str | None]) -> Check:
    return Check(name, _OUTCOMES.get(result, Outcome.STOPPED), "\n".join(filter(None, [f"{name}: {result}", *said])))
