"""Holds a trunk and a workspace's history against promises 10 and 11. It shares no code with Dibs."""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from tests.cli.terminal import git

# What `passes` says of a tree's files, as a command.
CHECK = 'for f in left-*; do test ! -e "right-${f#left-}" || exit 1; done; ! ls bad-* 2>/dev/null'
_LEAVES_THE_LINE = {"moved", "trashed", "rework", "conflicted", "check_failed", "landing_review", "merged", "stuck"}


class Violation(NamedTuple):
    promise: int
    what: str


def passes(files):
    is_clash = any(f"right-{name[5:]}" in files for name in files if name.startswith("left-"))
    return not is_clash and not any(name.startswith("bad-") for name in files)


@dataclass
class _Task:
    needs: str | None = None
    runs: set = field(default_factory=set)
    head: str | None = None
    in_line: str | None = None
    accepted: set = field(default_factory=set)
    """The heads that a person accepted."""
    is_being_widened: bool = False
    seen_whole: set = field(default_factory=set)
    withdrawn: set = field(default_factory=set)
    merged: set = field(default_factory=set)


class Checker:
    """`events` are in order. A run's commit has the run's id as its message, and a task `After T-1` depends on T-1."""

    def __init__(self, trunk_folder, events):
        self.folder, self.found = trunk_folder, []
        self.tasks, self.confirmed, self.ended, self.live, self.alerts = {}, set(), set(), None, []
        self.on_trunk = set(self._git("rev-list", "main").split())
        for event in events:
            task = self.tasks.setdefault(f"T-{event.task}", _Task())
            self._replay(event.type, event.data or {}, f"T-{event.task}", task)
        self._check_moves()
        self._check_records()

    def _git(self, *arguments):
        return git(*arguments, cwd=self.folder)

    def _require(self, holds, promise, what):
        if not holds:
            self.found.append(Violation(promise, what))

    def _replay(self, kind, data, name, task):
        match kind:
            case "created":
                task.needs = next(iter(re.findall(r"After (T-\d+)", data.get("title", ""))), None)
            case "started":
                task.runs.add(data["runId"])
            case "patched":
                task.head = data["head"]
                if task.needs:
                    has_it = self.tasks[task.needs].head in self._git("rev-list", task.head).split()
                    self._require(has_it, 10, f"{name} started without the code of {task.needs}")
            case "landing_queued":
                task.in_line = data["head"]
            case "not_checked":
                task.head = None  # Its run left no patch, so accepting this review accepts no code.
            case "accepted" if task.head:
                task.accepted.add(task.head)
                task.seen_whole |= {task.head} if task.is_being_widened else set()
            case "landing_started":
                self.ended.add(self.live)
                self.live = data["landingId"]
            case "landing_expired":
                self.ended.add(data["landingId"])
            case "landing_confirmed":
                self._require(data["landingId"] not in self.ended, 11, f"{name} was confirmed under a lost lease")
                if task.in_line == data["head"]:
                    self.confirmed.add((data["commit"], name, data["head"]))
                is_reviewed = data["head"] in task.accepted or not task.accepted
                self._require(is_reviewed, 11, f"{name} was confirmed at another head than a person accepted")
            case "merged":
                task.merged.add(data["head"])
                self._require(data["head"] in self.on_trunk, 10, f"{name} is recorded as landed, but is not there")
            case "alerted":
                self.alerts.append(data["message"])
        # A person who moves it to Done wants its code, so its landing is no news to them.
        if kind in ("moved", "trashed", "rework") and task.in_line and data.get("to") != "Done":
            task.withdrawn.add(task.in_line)
        if kind in _LEAVES_THE_LINE:
            task.in_line = None
        if kind in ("landing_review", "patched"):
            task.is_being_widened = "brings_more" in data.get("reasons", [])

    def _check_moves(self):
        self.landed = []
        for before, after in pairwise(reversed(self._git("reflog", "--format=%H", "main").split())):
            self._require(before in self._git("rev-list", after).split(), 11, "the trunk did not move forward")
            form = "--format=%P %(trailers:key=Dibs-Task,valueonly,separator=)"
            commits = [
                line.split() for line in self._git("log", "--first-parent", form, f"{before}..{after}").split("\n")
            ]
            if merges := [each for each in commits if len(each) == 3]:
                files = self._git("ls-tree", "--name-only", after).split()
                self._require(passes(files), 11, "the trunk moved to a commit that fails the check")
            for onto, head, name in merges:
                self._check_merge(after, onto, head, name)

    def _check_merge(self, move, onto, head, name):
        task = self.tasks[name]
        self._require((move, name, head) in self.confirmed, 11, f"{name} landed while it did not stand accepted")
        self._require((name, head) not in self.landed, 11, f"{name} landed twice")
        self.landed.append((name, head))
        # A runner merges the trunk into a branch that was sent back, which brings nothing new.
        brought = set(self._git("log", "--no-merges", "--format=%s", f"{onto}..{head}").split())
        self._require(brought <= task.runs or head in task.seen_whole, 11, f"{name} brought more than was accepted")

    def _check_records(self):
        for name, head in self.landed:
            task = self.tasks[name]
            self._require(head in task.merged, 10, f"{name} is on the trunk, but was never recorded as landed")
            is_told = head not in task.withdrawn or any(alert.startswith(f"{name} ") for alert in self.alerts)
            self._require(is_told, 11, f"{name} landed after it was withdrawn, and nobody was told")


def lost_work(checkout, left):
    """`left` is what someone had not committed there, by file name."""
    changed = [name for name, text in left.items() if (checkout / name).read_text() != text]
    return [Violation(11, f"uncommitted work in {name} was touched") for name in changed]
