"""Telling the server which patches have reached the trunk, however they got there, and tidying up after them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Thread

from app.cli.failures import Json, Refused
from app.cli.git import GitFailed
from app.cli.landing.tidying import Tidier
from app.cli.lease import TIMEOUT
from app.cli.patches.commits import merged_at, present
from app.cli.runner.registration import Registration
from app.cli.runner.repository import Repository

LOOK_EVERY = 10.0
_REPORTED_AT_ONCE = 200


def unmerged_patches(registration: Registration) -> list[Json]:
    """Of this repository: `runId`, `id`, `head`, and `accepted` where the task is landing or done."""
    where = {name: registration.checkout[name] for name in ("repository", "cloneId")}
    return list(replace(registration.server, timeout=TIMEOUT).pages("/patches/unmerged", "patches", where)["patches"])


class MergeWatch:
    def __init__(self, repository: Repository, registration: Registration) -> None:
        self._repository, self._registration = repository, registration
        # For each patch's head, the tips of the trunk that are known to lack it.
        self._searched: dict[str, list[str]] = {}
        self._tidier = Tidier(repository, registration.server)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """The first look is always finished, so that even a runner that finds no task brings the board up to date."""
        done = Event()
        watcher = Thread(target=self._keep_looking, args=[done], daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
        watcher.join()
        self._tidy()

    def look(self, *, is_first: bool = False) -> None:
        root = self._repository.root
        with suppress(Refused, GitFailed):
            patches = unmerged_patches(self._registration)
            if patches and (is_first or any(patch.get("mayHaveLanded") for patch in patches)):
                with suppress(GitFailed):
                    self._repository.starting_point()  # Fetches a trunk that is at origin.
            tips = self._repository.trunk_tips()
            here = present(root, (patch["head"] for patch in patches))
            found = {head: commit for head in here if (commit := self._find(head, tips))}
            self._searched = dict.fromkeys(here - found.keys(), tips)
            merged = [
                {"runId": each["runId"], "commit": found[each["head"]]} for each in patches if each["head"] in found
            ]
            for start in range(0, len(merged), _REPORTED_AT_ONCE):
                self._registration.call("/patches/merged", {"patches": merged[start : start + _REPORTED_AT_ONCE]})

    def _keep_looking(self, done: Event) -> None:
        self.look(is_first=True)
        while not done.wait(LOOK_EVERY):
            self.look()
            self._tidy()

    def _tidy(self) -> None:
        """With landing off, branches are the user's to merge and to delete."""
        with suppress(Refused, GitFailed, OSError):
            for tip in self._repository.trunk_tips() if self._repository.config.land != "off" else []:
                self._tidier.tidy(tip, {patch["id"] for patch in unmerged_patches(self._registration)})

    def _find(self, head: str, tips: list[str]) -> str | None:
        searched = self._searched.get(head, [])
        earlier = next(iter(searched), None)
        commits = (merged_at(self._repository.root, head, tip, earlier) for tip in tips if tip not in searched)
        return next(filter(None, commits), None)
