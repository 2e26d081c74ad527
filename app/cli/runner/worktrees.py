"""A worktree and a branch for each task."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from app.cli import private
from app.cli.git import ask_git, git, git_entries
from app.cli.patches.commits import branch_tip, current_branch, default_branch, is_ancestor, present
from app.cli.runner.repository import Repository

_BRANCH_BYTES = 60
_SUBMODULE_MODE = "160000"
_OWN_BRANCH = re.compile(r"dibs/(T-\d+)(-|$)")
_OWN_WORKTREE = re.compile(r"(T-\d+)(\.\d+)?")


@dataclass(frozen=True)
class Worktree:
    path: Path
    branch: str
    """The branch that it was on when the run started. The command may leave it."""
    is_new: bool
    continues: bool
    """Whether it has what an earlier run of the task left."""

    def head(self) -> str:
        return git(self.path, "rev-parse", "HEAD")

    def git_path(self, name: str) -> Path:
        return self.path / git(self.path, "rev-parse", "--git-path", name)

    def uncommitted(self) -> list[str]:
        options = ("--porcelain", "-z", "--untracked-files=normal", "--no-renames", "--ignore-submodules=none")
        return [entry[3:] for entry in git_entries(self.path, "status", *options)]

    def ignored(self, within: Sequence[Path] = ()) -> set[str]:
        options = ("--porcelain", "-z", "--untracked-files=normal", "--no-renames", "--ignored=matching")
        entries = git_entries(self.path, "status", *options, "--", *(f":(literal){path}" for path in within))
        found = {entry[3:] for entry in entries if entry.startswith("!!")}
        for name in [] if within else self._submodules():  # Git's status says nothing of what they ignore.
            found |= {f"{name}/{each}" for each in replace(self, path=self.path / name).ignored()}
        return found

    def _submodules(self) -> list[str]:
        """Those that are checked out, without the ones nested in them."""
        if not (self.path / ".gitmodules").exists():
            return []
        entries = (entry.split("\t", 1) for entry in git_entries(self.path, "ls-files", "--stage", "-z"))
        names = {name for facts, name in entries if facts.startswith(_SUBMODULE_MODE)}
        return [name for name in names if (self.path / name / ".git").exists()]

    def is_merging(self) -> bool:
        return self.git_path("MERGE_HEAD").exists()

    def is_rebasing(self) -> bool:
        return any(self.git_path(name).exists() for name in ("rebase-merge", "rebase-apply"))


class Listed(NamedTuple):
    path: Path
    head: str
    branch: str | None


def branch_name(task: str, title: str) -> str:
    """Latin letters lose their accents. Other scripts stay as they are."""
    letters = "".join(map(_without_accent, unicodedata.normalize("NFC", title[:200].casefold())))
    kept = (each if unicodedata.category(each)[0] in "LMN" else " " for each in re.sub("['’]", "", letters))
    name = "-".join([f"dibs/{task}", *"".join(kept).split()[:5]])
    return name.encode()[:_BRANCH_BYTES].decode(errors="ignore").rstrip("-")


def _without_accent(letter: str) -> str:
    plain = unicodedata.normalize("NFKD", letter)[0]
    return plain.lower() if plain.isascii() else letter


def open_worktree(
    repository: Repository,
    task: str,
    title: str,
    earlier_branch: str | None = None,
    earlier_head: str | None = None,
    starting_point: str | None = None,
) -> Worktree:
    """The task's worktree as its last run left it, or a new one that carries on that run's branch or patch."""
    root = repository.root
    with private.locked(repository.worktrees_lock):
        listed = list_worktrees(root)
        earlier = branch_tip(root, earlier_branch) if earlier_branch and not earlier_branch.startswith("-") else None
        name, start = earlier_branch if earlier else None, earlier or next(iter(present(root, [earlier_head])), None)
        for each in [each for each in listed if task_of_worktree(repository, each.path) == task]:
            # Its command may have switched or renamed the branch, and the runner been killed before it could say so.
            is_latest = not start or each.branch == name or is_ancestor(root, start, each.head)
            if (each.path / ".git").exists():
                if is_latest:
                    return _reopen(repository, task, title, each.path)
                continue
            if is_latest and each.head.strip("0"):
                name, start = each.branch or name, each.head
            if not each.path.exists():
                git(root, "worktree", "remove", "--force", str(each.path))
                listed.remove(each)
        branch, source = _choose_branch(repository, task, title, name, start, listed, starting_point)
        path = _free_path(repository, task, listed)
        creating = ["--no-track", "-B", branch, "--", str(path), source] if source else ["--", str(path), branch]
        git(root, "worktree", "add", "--quiet", *creating)
    return Worktree(path, branch, is_new=True, continues=bool(start) or not source)


def put_on_branch(repository: Repository, task: str, title: str, path: Path) -> str:
    """The branch that HEAD is really on. If that is none, or the trunk, its commits are given one of their own."""
    branch = current_branch(path)
    if branch and not _is_trunk(repository, branch):
        return branch
    branch = branch_name(task, title)
    tip = _local_tip(path, branch)
    in_use = any(each.branch == branch for each in list_worktrees(path))
    if in_use or (tip and not is_ancestor(path, tip, "HEAD")):
        branch = _free_branch(path, branch)
    git(path, "branch", "--force", "--no-track", branch, "HEAD")
    git(path, "symbolic-ref", "HEAD", f"refs/heads/{branch}")
    return branch


def task_of_branch(branch: str) -> str | None:
    named = _OWN_BRANCH.match(branch)
    return named[1] if named else None


def task_of_worktree(repository: Repository, path: Path) -> str | None:
    named = _OWN_WORKTREE.fullmatch(path.name)
    return named[1] if named and path.parent == repository.worktrees else None


def _reopen(repository: Repository, task: str, title: str, path: Path) -> Worktree:
    unnamed = Worktree(path, branch_name(task, title), is_new=False, continues=True)
    if unnamed.is_rebasing():  # It returns to its branch when the command finishes the rebase.
        return unnamed
    return Worktree(path, put_on_branch(repository, task, title, path), is_new=False, continues=True)


def _choose_branch(
    repository: Repository,
    task: str,
    title: str,
    earlier: str | None,
    start: str | None,
    listed: list[Listed],
    starting_point: str | None,
) -> tuple[str, str | None]:
    """The branch, and the commit to put it at, unless it is there already."""
    # Checked out by a person, say to review it, or by another task's run.
    taken = {each.branch for each in listed}
    branch = branch_name(task, title)
    is_free = earlier not in taken and task_of_branch(earlier or "") in (None, task)
    if earlier and is_free and not _is_trunk(repository, earlier):
        branch = earlier
    tip = _local_tip(repository.root, branch)
    if not tip:
        return branch, start or starting_point or repository.starting_point()
    if start in (None, tip) or is_ancestor(repository.root, str(start), tip):
        return (_free_branch(repository.root, branch), tip) if branch in taken else (branch, None)
    can_advance = branch not in taken and is_ancestor(repository.root, tip, str(start))
    return branch if can_advance else _free_branch(repository.root, branch), start


def list_worktrees(folder: Path) -> list[Listed]:
    listing = git(folder, "worktree", "list", "--porcelain", "-z")
    found = re.findall(r"worktree ([^\0]+)\0HEAD (\w+)\0(?:branch refs/heads/([^\0]+))?", listing)
    return [Listed(Path(path), head, branch or None) for path, head, branch in found]


def _is_trunk(repository: Repository, branch: str) -> bool:
    return branch in ("main", "master", "HEAD", repository.config.trunk) or branch == default_branch(repository.root)


def _local_tip(folder: Path, branch: str) -> str | None:
    return ask_git(folder, "show-ref", "--verify", "--hash", f"refs/heads/{branch}")


def _free_branch(folder: Path, taken: str) -> str:
    return next(name for number in count(2) if not branch_tip(folder, name := f"{taken}-{number}"))


def _free_path(repository: Repository, task: str, listed: list[Listed]) -> Path:
    paths = (repository.worktrees / (f"{task}.{number}" if number > 1 else task) for number in count(1))
    return next(path for path in paths if not path.exists() and all(each.path != path for each in listed))
