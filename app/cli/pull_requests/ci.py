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
    """The latest of each name. A workflow that runs again, as when a title is edited, leaves its old run listed."""
    latest = {run["name"]: run for run in _oldest_first(github, commit)}
    return [*map(_from_run, latest.values()), *map(_from_status, github.statuses(commit) or [])]


def failed_runs(github: GitHub, commit: str) -> list[Check]:
    """Even those with a later run of the same name, which may belong to another workflow."""
    return [check for check in map(_from_run, _oldest_first(github, commit)) if check.outcome == Outcome.FAILED]


def _oldest_first(github: GitHub, commit: str) -> list[Json]:
    """A run that has not ended counts as the latest."""
    return sorted(github.check_runs(commit) or [], key=lambda run: (run["conclusion"] is None, run["id"]))


def named(checks: list[Check], outcome: Outcome) -> list[str]:
    return sorted({check.name for check in checks if check.outcome == outcome})


def _from_run(run: Json) -> Check:
    said = [run["output"].get(part) for part in ("title", "summary", "text")]
    return _check(run["name"], run["conclusion"], [*said, run["html_url"] or run["details_url"]])


def _from_status(status: Json) -> Check:
    return _check(status["context"], status["state"], [status["description"], status["target_url"]])


def _check(name: str, result: str | None, said: list[str | None]) -> Check:
    return Check(name, _OUTCOMES.get(result, Outcome.STOPPED), "\n".join(filter(None, [f"{name}: {result}", *said])))
