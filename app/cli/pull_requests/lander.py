"""The background loop for pull requests. It takes the place of the one that moves the trunk itself."""

import shutil
import time
from contextlib import suppress
from dataclasses import dataclass

import click

from app.cli.exchange import LONGEST_WAIT
from app.cli.failures import Exit, Json, Refused
from app.cli.git import GitFailed
from app.cli.landing.context import LanderContext
from app.cli.landing.lander import Lander
from app.cli.landing.origin import fetch_commits
from app.cli.patches.commits import merged_at
from app.cli.pull_requests.gh import GitHubBusy, GitHubFailed
from app.cli.pull_requests.github import GitHub
from app.cli.pull_requests.merging import REFUSED, merge
from app.cli.pull_requests.publishing import is_replaced, publish
from app.cli.pull_requests.status import NOT_HERE, status_of
from app.cli.runner.checking import CheckInterrupted
from app.cli.server import POLL_GAP_SECONDS

# While a pull request's task stays as it is, the pause between looks doubles from the first of these to the longest.
_FIRST_PAUSE = 0.5
_LONGEST_PAUSE = {"landing": 30.0, "review": 60.0}
_LONGEST_PAUSE_OTHERWISE = 300.0
_REASON_CHARACTERS = 1000
_PASSING = (Exit.TRY_LATER, Exit.UNREACHABLE)


def lander_for(context: LanderContext, lease_seconds: int | None = None) -> Lander:
    if context.repository.config.land != "pull-request":
        return Lander(context, lease_seconds)
    if not shutil.which("gh"):
        raise click.ClickException("Pull requests need GitHub's `gh`. Install it, and run `gh auth login`.")
    return PullRequestLander(context, lease_seconds)


@dataclass(frozen=True)
class _NextLook:
    at: float
    pause: float


def _stage(patch: Json) -> tuple[object, ...]:
    """When any of this changes, the pull request is looked at again at once."""
    return patch["runId"], patch["state"], patch.get("number"), "text" in patch, "toMerge" in patch


class PullRequestLander(Lander):
    def __init__(self, context: LanderContext, lease_seconds: int | None = None) -> None:
        super().__init__(context, lease_seconds)
        self._github = GitHub(context.repository.root)
        self._next_looks: dict[tuple[object, ...], _NextLook] = {}
        self._version: str | None = None
        self._trunk_due_at = 0.0

    def has_work(self) -> bool:
        """Whether a pull request is accepted and not yet merged, or has not been looked at."""
        self._progress.clear()
        self.raise_fault()
        try:
            patches = self.context.registration.call("/pull-requests/watch", {})["patches"]
        except Refused as refusal:
            if refusal.kind not in _PASSING:
                raise
            return True
        is_waiting = any("toMerge" in patch or _stage(patch) not in self._next_looks for patch in patches)
        return is_waiting or not self._caught_up.is_set()

    def _take_a_turn(self, pause: float) -> float:
        try:
            watching = {"version": self._version, "waitSeconds": pause}
            reply = self.context.registration.call("/pull-requests/watch", watching)
            # A busy server answers at once instead of waiting.
            self.context.stopping.wait(POLL_GAP_SECONDS if pause and reply["version"] == self._version else 0)
            self._version = reply["version"]
            self._look_at_those_due(reply["patches"])
            if "failingCommit" in reply:
                self._check_failing_trunk(reply["failingCommit"])
        except Refused as refusal:
            # A task may be purged, or the server restored, between the list and a report.
            if refusal.kind not in _PASSING and refusal.reply.get("field") != "runId":
                raise
            self.context.stopping.wait(refusal.reply.get("retryAfterSeconds", 1))
            return 0.0
        self._caught_up.set()
        self._progress.set()
        waits = [look.at - time.monotonic() for look in self._next_looks.values()]
        return max(0.0, min([float(LONGEST_WAIT), *waits]))

    def _look_at_those_due(self, patches: list[Json]) -> None:
        stages = set(map(_stage, patches))
        self._next_looks = {stage: look for stage, look in self._next_looks.items() if stage in stages}
        for patch in patches:
            last = self._next_looks.get(_stage(patch))
            if self.context.stopping.is_set() or (last and last.at > time.monotonic()):
                continue
            self._caught_up.clear()
            if (news := self._news_of(patch, patches)) is not None:
                self._report(patch, news)
            was_refused = news and news.get("waitsFor", "").startswith(REFUSED)  # Each try to merge costs a request.
            longest = _LONGEST_PAUSE.get("" if was_refused else patch["state"], _LONGEST_PAUSE_OTHERWISE)
            pause = min(2 * last.pause, longest) if last else _FIRST_PAUSE
            wait = max(pause, self._github.gh.rest_seconds())
            self._next_looks[_stage(patch)] = _NextLook(time.monotonic() + wait, pause)

    def _news_of(self, patch: Json, patches: list[Json]) -> Json | None:
        try:
            return self._look_at(patch, patches)
        except GitHubBusy as error:
            return {"waitsFor": str(error)}
        except (GitHubFailed, GitFailed, OSError) as error:
            return {"problem": str(error)}

    def _look_at(self, patch: Json, patches: list[Json]) -> Json | None:
        pull = self._github.pull_request(patch["number"]) if "number" in patch else None
        if pull and pull["merged"] and pull["base"]["ref"] == self.context.repository.config.trunk:
            commit = pull.get("merge_commit_sha") or self.context.repository.starting_point()
            return {"merged": {"commit": commit, "head": pull["head"]["sha"]}}
        if pull and pull["state"] == "closed" and not ("text" in patch and is_replaced(pull)):
            return self._closed(patch)
        if "text" in patch:
            if not fetch_commits(self.context.repository.root, [patch["head"]]):
                return None if patch.get("waitsFor") else NOT_HERE
            pull = publish(self.context, self._github, patch, pull)
            return {"published": {"number": pull["number"], "url": pull["html_url"]}}
        if not (pull and patch.get("offered")):
            return None
        news = status_of(self.context, self._github, patch, pull)
        if news or not patch.get("toMerge"):
            return news
        return merge(self.context, self._github, patch, patches, self._lease_seconds)

    def _closed(self, patch: Json) -> Json:
        """People who merge a branch with git, squashed or rebased, then close its pull request."""
        root, head, tip = self.context.repository.root, patch["head"], self.context.repository.starting_point()
        commit = merged_at(root, head, tip) if fetch_commits(root, [head]) else None
        return {"merged": {"commit": commit, "head": head}} if commit else {"closed": True}

    def _report(self, patch: Json, news: Json) -> None:
        if "merged" in news:
            with suppress(GitFailed):  # The task's branch is removed once this clone has the merge.
                self.context.repository.starting_point()
        reasons = {
            key: self.context.clean(news[key], _REASON_CHARACTERS) for key in news.keys() & {"waitsFor", "problem"}
        }
        report, state = {"runId": patch["runId"], **news, **reasons}, patch["state"]
        if news.keys() - reasons.keys() or next(iter(reasons.values()), None) != patch.get("waitsFor"):
            state = self.context.registration.call("/pull-requests/report", report)["state"]
        text = _sentence(news | reasons, state, has_moved=state != patch["state"])
        if text and self._said.get(patch["id"]) != text:
            self.context.say(f"{patch['id']} {text}")
            self._said[patch["id"]] = text

    def _check_failing_trunk(self, failing_commit: str) -> None:
        """A task's failed check found that the trunk fails too. No landing here would notice that it is mended."""
        if time.monotonic() < self._trunk_due_at:
            return
        self._trunk_due_at = time.monotonic() + _LONGEST_PAUSE["review"]
        with suppress(GitFailed, CheckInterrupted), self.context.workbench.in_use:
            if (tip := self.context.repository.starting_point()) != failing_commit:
                self.context.report_trunk(tip, self.context.workbench.failure_at(tip, [self.context.stopping]))


def _sentence(news: Json, state: str, *, has_moved: bool) -> str | None:
    if "published" in news:
        return f"is in the pull request {news['published']['url']}"
    if "merged" in news:
        return f"was merged on GitHub in {news['merged']['commit'][:12]}"
    if reason := news.get("problem") or news.get("waitsFor"):
        return f"waits. {reason}"
    causes = {
        "closed": "had its pull request closed",
        "changesRequested": "had changes requested on GitHub",
        "failedCheck": "failed a check on GitHub",
        "conflicts": "conflicts with the trunk",
    }
    return next((f"{cause}, and is now in {state}" for key, cause in causes.items() if key in news and has_moved), None)
