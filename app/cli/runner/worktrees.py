"""A worktree and a branch for each task. Nothing that is not committed is ever removed."""

import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import click

from app.cli import private
from app.cli.git import GitFailed, ask_git, git

# Folders that tools make again by themselves, known by their name or by a file that they hold.
CACHES = {"node_modules", "__pycache__", ".gradle", ".hypothesis", ".tox", ".next", ".turbo"}
CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")


@dataclass(frozen=True)
class Worktree:
    path: Path
    branch: str
    base: str

    def new_commits(self) -> list[str]:
        return (ask_git(self.path, "rev-list", "--reverse", f"{self.base}..HEAD") or "").split()

    def has_uncommitted_changes(self) -> bool:
        return ask_git(self.path, "status", "--porcelain", "--untracked-files=normal") != ""

    def why_keep(self) -> str | None:
        if self.has_uncommitted_changes():
            return "it has changes that are not committed"
        if ask_git(self.path, "symbolic-ref", "--quiet", "HEAD") is None:
            return "its commits are on no branch"
        # An ignored file may be the very report that was asked for, and `git worktree remove` would delete it.
        status = git(self.path, "status", "--porcelain", "-z", "--untracked-files=normal", "--ignored=matching")
        ignored = (Path(entry[3:]) for entry in status.split("\0") if entry)
        kept = next((path for path in ignored if not any(map(self._is_cache, (path, *path.parents[:-1])))), None)
        return f"it holds {kept}, which git ignores" if kept else None

    def _is_cache(self, folder: Path) -> bool:
        return folder.name in CACHES or any((self.path / folder / mark).exists() for mark in CACHE_MARKS)


@dataclass(frozen=True)
class Repository:
    root: Path
    subfolder: str

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        if (root := ask_git(folder, "rev-parse", "--show-toplevel")) is None:
            return None
        if ask_git(folder, "rev-parse", "--verify", "HEAD") is None:
            raise click.ClickException("This repository has no commit to branch from. Make a first commit.")
        repository = cls(Path(root), git(folder, "rev-parse", "--show-prefix"))
        repository.shelf.mkdir(exist_ok=True)
        (repository.shelf / ".gitignore").write_text("*\n")
        return repository

    @property
    def shelf(self) -> Path:
        return self.root / ".dibs"

    def origin(self) -> str | None:
        url = ask_git(self.root, "remote", "get-url", "origin")
        return url and re.sub(r"(?<=://)[^/]*@", "", url)

    def worktree_for(self, task: str, title: str, earlier_branch: str | None) -> Worktree:
        words = re.findall(r"[a-z0-9]+", title.lower())[:5]
        branch, start = "-".join([f"dibs/{task}", *words])[:60].rstrip("-"), "HEAD"
        with private.locked(self.shelf / "lock"):
            places = self._checked_out()
            # Checked out by a person, say to review it, or by another task's run.
            taken = {name for name, path in places.items() if not self._belongs_to(task, path)}
            if earlier_branch and (found := self._find(earlier_branch)):
                start = found
                if not self._is_trunk(earlier_branch):
                    branch = branch if earlier_branch in taken and self._find(branch) is None else earlier_branch
            if branch in taken:
                start, branch = f"refs/heads/{branch}", self._free_branch(branch)
            path = places.get(branch)
            if path is not None and not path.exists():
                git(self.root, "worktree", "remove", str(path))
            if path is None or not path.exists():
                path = self._free_path(task)
                exists = self._find(branch) == f"refs/heads/{branch}"
                source = [str(path), branch] if exists else ["--no-track", "-b", branch, str(path), start]
                git(self.root, "worktree", "add", *source)
        return Worktree(path, branch, git(path, "rev-parse", "HEAD"))

    def tidy(self, worktree: Worktree) -> str | None:
        """Remove the worktree if its branch has all the work that is in it, or else say why it stays."""
        with private.locked(self.shelf / "lock"):
            try:
                if not (why := worktree.why_keep()):
                    git(self.root, "worktree", "remove", str(worktree.path))
            except GitFailed as error:
                return str(error)
        return why

    def _belongs_to(self, task: str, path: Path) -> bool:
        return path.parent == self.shelf and path.name.partition(".")[0] == task

    def _find(self, branch: str) -> str | None:
        """The name came from another agent, so it only ever reaches git as part of a full ref."""
        for ref in (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"):
            if not branch.startswith("-") and ask_git(self.root, "show-ref", "--verify", ref):
                return ref
        return None

    def _is_trunk(self, branch: str) -> bool:
        default = ask_git(self.root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD")
        return branch in ("main", "master", "HEAD") or default == f"origin/{branch}"

    def _checked_out(self) -> dict[str, Path]:
        listing = git(self.root, "worktree", "list", "--porcelain")
        pairs = re.findall(r"^worktree (.+)\nHEAD \w+\nbranch refs/heads/(.+)$", listing, re.MULTILINE)
        return {branch: Path(path) for path, branch in pairs}

    def _free_branch(self, taken: str) -> str:
        return next(name for number in count(2) if not self._find(name := f"{taken}-{number}"))

    def _free_path(self, task: str) -> Path:
        paths = (self.shelf / (f"{task}.{number}" if number > 1 else task) for number in count(1))
        return next(path for path in paths if not path.exists())
