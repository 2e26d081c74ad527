"""A worktree and a branch for each task. Nothing that is not committed is ever removed."""

import re
from dataclasses import dataclass
from pathlib import Path

import click

from app.cli import private
from app.cli.git import ask_git, git


@dataclass(frozen=True)
class Worktree:
    path: Path
    branch: str
    base: str

    def new_commits(self) -> list[str]:
        return (ask_git(self.path, "rev-list", "--reverse", f"{self.base}..HEAD") or "").split()

    def has_uncommitted_changes(self) -> bool:
        return ask_git(self.path, "status", "--porcelain", "--untracked-files=normal") != ""

    def holds_only_commits(self) -> bool:
        # An ignored file may be the very report that was asked for, and `git worktree remove` would delete it.
        status = ask_git(self.path, "status", "--porcelain", "--untracked-files=normal", "--ignored")
        return status == "" and ask_git(self.path, "symbolic-ref", "--quiet", "HEAD") is not None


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
            if earlier_branch and (found := self._find(earlier_branch)):
                start = found
                elsewhere = self.shelf not in places.get(earlier_branch, self.shelf / task).parents
                if not elsewhere and not self._is_trunk(earlier_branch):
                    branch = earlier_branch
            path = places.get(branch)
            if path is not None and self.shelf in path.parents and not path.exists():
                git(self.root, "worktree", "remove", str(path))
            if path is None or self.shelf not in path.parents or not path.exists():
                path = self._free_path(task)
                exists = self._find(branch) == f"refs/heads/{branch}"
                source = [str(path), branch] if exists else ["--no-track", "-b", branch, str(path), start]
                git(self.root, "worktree", "add", *source)
        return Worktree(path, branch, git(path, "rev-parse", "HEAD"))

    def tidy(self, worktree: Worktree) -> bool:
        """Remove the worktree if its branch has everything that is in it."""
        with private.locked(self.shelf / "lock"):
            removable = worktree.holds_only_commits()
            return removable and ask_git(self.root, "worktree", "remove", str(worktree.path)) is not None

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

    def _free_path(self, task: str) -> Path:
        path, number = self.shelf / task, 1
        while path.exists():
            number += 1
            path = self.shelf / f"{task}.{number}"
        return path
