"""One landing: merge the waiting patches onto the trunk's tip, find how many of them pass, and move the trunk."""

from bisect import bisect_left
from contextlib import suppress
from typing import NamedTuple

from app.cli.failures import Json
from app.cli.git import GitFailed, readable
from app.cli.landing.checkout import InTheWay
from app.cli.landing.context import LanderContext
from app.cli.landing.destinations import destination_of
from app.cli.landing.lease import Lease
from app.cli.landing.vetting import paths_for_a_person, send_wider_diff, unlanded_beneath, was_shown_truly
from app.cli.landing.workbench import Conflict
from app.cli.outline import one_line
from app.cli.patches.commits import independent, is_ancestor, merged_at, try_merge
from app.cli.patches.sending import listed

_REASON_CHARACTERS = 1000


class Merge(NamedTuple):
    patch: Json
    commit: str


class Round:
    def __init__(self, context: LanderContext, lease: Lease, started: Json) -> None:
        self._context, self._lease, self._root = context, lease, context.repository.root
        self._trunk = readable(str(context.repository.config.trunk))
        self._patches: list[Json] = started["patches"]
        self._failing_commit: str | None = started.get("failingCommit")
        self._check_afresh = bool(started.get("checkAgain"))
        self._stop_on = [lease.in_vain, context.stopping]
        self._landed: set[str] = set()
        self.results: dict[str, Json] = {}
        """By run, for `finish_landing`. A patch with none is tried again at once."""

    def carry_out(self) -> None:
        try:
            self._try()
        except (GitFailed, OSError) as error:
            self._wait(self._patches, str(error))
        if landed := [patch["id"] for patch in self._patches if patch["runId"] in self._landed]:
            with suppress(GitFailed):  # Origin may forbid deleting branches, and leaving them harms nothing.
                self._destination.tidy(landed, self._tip)

    def _try(self) -> None:
        self._tip = self._context.repository.starting_point()
        self._destination = destination_of(self._context.repository)
        if self._failing_commit != self._tip or self._check_afresh:
            self._context.workbench.failures.clear()
        waiting = self._not_landed()
        merges = self._merge(waiting)
        if merges and not self._failure(merges):
            self._land(merges)
        elif self._failing_commit and self._trunk_fails():
            self._land_one_that_mends(merges, waiting)
        elif merges:
            self._split(merges, waiting)
        else:
            self._report_if_mended()

    def _not_landed(self) -> list[Json]:
        """Git is asked first: an earlier landing may have moved the trunk and died before it could say so."""
        here = self._destination.gather([patch["head"] for patch in self._patches])
        absent = [patch for patch in self._patches if patch["head"] not in here]
        self._wait(absent, "Its commits were not pushed. Run dibs land in the clone where they were made.")
        found = [
            (patch, merged_at(self._root, patch["head"], self._tip)) for patch in self._patches if patch not in absent
        ]
        self._report_landed([Merge(patch, commit) for patch, commit in found if commit])
        return self._earlier_work_first([patch for patch, commit in found if not commit])

    def _earlier_work_first(self, patches: list[Json]) -> list[Json]:
        """A patch that holds another's commits must follow it, or that one would get no merge of its own."""
        heads = [patch["head"] for patch in patches]
        inner = set(heads) - set(independent(self._root, heads))
        return sorted(patches, key=lambda p: sum(is_ancestor(self._root, h, p["head"]) for h in inner - {p["head"]}))

    def _merge(self, patches: list[Json]) -> list[Merge]:
        """Each on top of the last. A patch that cannot join them is left out."""
        merges: list[Merge] = []
        for patch in patches:
            onto = merges[-1].commit if merges else self._tip
            try:
                if commit := self._merge_one(patch, onto):
                    merges.append(Merge(patch, commit))
            except Conflict as conflict:
                # One that only conflicts with a patch ahead of it is not to blame unless that one lands.
                if paths := try_merge(self._root, self._tip, patch["head"]).conflicts if merges else conflict.paths:
                    self.results[patch["runId"]] = {"conflicts": listed(paths)}
            except (GitFailed, InTheWay) as error:
                self._wait([patch], str(error))
        return merges

    def _merge_one(self, patch: Json, onto: str) -> str | None:
        if is_ancestor(self._root, patch["head"], onto):  # Another task has the very same commits.
            return None
        if beneath := unlanded_beneath(self._context, patch, onto):
            others = [each for each in self._patches if each is not patch and self._may_yet_land(each)]
            if ahead := next((each for each in others if each["head"] in beneath), None):
                self._wait([patch], f"It is built on {ahead['id']}, which must land first.")
            else:
                self.results[patch["runId"]] = send_wider_diff(self._context, self._lease, patch, self._tip)
            return None
        if patch.get("acceptedByPerson") and not was_shown_truly(self._context, patch):
            self.results[patch["runId"]] = send_wider_diff(self._context, self._lease, patch, self._tip)
            return None
        message = f"Merge {patch['id']} into {self._trunk}: {one_line(patch['title'])}\n\nDibs-Task: {patch['id']}"
        commit = self._context.workbench.merge(onto, patch["head"], message, self._stop_on)
        if paths := paths_for_a_person(self._context, patch, onto, commit):
            self.results[patch["runId"]] = {"reviewPaths": paths}
            return None
        self._destination.require_room(onto, commit)
        return commit

    def _may_yet_land(self, patch: Json) -> bool:
        return self.results.get(patch["runId"], {}).keys() <= {"waitsFor", "trunkFails"}

    def _failure(self, merges: list[Merge]) -> Json | None:
        """Of the trunk with these merged in."""
        self._lease.checking = frozenset(merge.patch["runId"] for merge in merges)
        try:
            return self._context.workbench.failure_at(merges[-1].commit if merges else self._tip, self._stop_on)
        finally:
            self._lease.checking = frozenset()

    def _split(self, merges: list[Merge], waiting: list[Json]) -> None:
        """Bisect for the first merge that fails the check. Later patches wait for the next landing."""
        good = bisect_left(range(1, len(merges)), True, key=lambda count: bool(self._failure(merges[:count])))
        failure = self._failure(merges[: good + 1])
        if not good and self._trunk_fails():
            self._land_one_that_mends(merges, waiting)
        elif failure and (not good or self._land(merges[:good])):
            self.results[merges[good].patch["runId"]] = {"failedCheck": self._context.clean_check(failure)}
            self._report_if_mended()

    def _trunk_fails(self) -> bool:
        if failure := self._failure([]):
            self._context.report_trunk(self._tip, failure)
            self._failing_commit = self._tip
        return bool(failure)

    def _land_one_that_mends(self, merges: list[Merge], waiting: list[Json]) -> None:
        """Together they fail, but one of them may pass alone."""
        candidates = [patch for patch in waiting if patch["runId"] not in self.results]
        for patch in candidates if len(candidates) > 1 or not merges else []:
            if (alone := self._merge([patch])) and not self._failure(alone):
                self._land(alone)
                return
        self.results |= {patch["runId"]: {"trunkFails": True} for patch in candidates}

    def _land(self, merges: list[Merge]) -> bool:
        commit, patches = merges[-1].commit, [merge.patch for merge in merges]
        folder = self._context.workbench.check_out(commit)
        try:
            if not self._has_moved():
                self._lease.call("/landings/confirm", commit=commit, heads=[patch["head"] for patch in patches])
                self._destination.move(self._tip, commit, folder)
                self._tip = commit
        except (GitFailed, InTheWay) as error:
            if not self._has_moved():
                self._wait(self._patches, str(error))
                return False
        if self._tip != commit:
            self._wait(patches, f"{self._trunk} moved while it was being checked, so it is being merged again.")
            return False
        self._report_landed(merges)
        self._report_if_mended()
        return True

    def _has_moved(self) -> bool:
        return self._context.repository.starting_point() != self._tip

    def _report_landed(self, merges: list[Merge]) -> None:
        if merges:
            landed = [{"runId": merge.patch["runId"], "commit": merge.commit} for merge in merges]
            self._context.registration.call("/patches/merged", {"patches": landed})
        for patch, commit in merges:
            self._landed.add(patch["runId"])
            self._context.say(f"{patch['id']} landed on {self._trunk} in {commit[:12]}")

    def _report_if_mended(self) -> None:
        """Call only when the tip is known to pass, or was never known to fail."""
        if self._failing_commit:
            self._context.report_trunk(self._tip, None)
            self._failing_commit = None

    def _wait(self, patches: list[Json], reason: str) -> None:
        for patch in patches:
            if patch["runId"] not in self._landed:
                self.results.setdefault(patch["runId"], {"waitsFor": self._context.clean(reason, _REASON_CHARACTERS)})
