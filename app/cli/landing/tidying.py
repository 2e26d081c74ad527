"""Removing the branches and worktrees of tasks that have landed. Whatever the trunk does not have is left alone."""

import fcntl
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import click

from app.cli import private
from app.cli.failures import Refused
from app.cli.git import ask_git, git
from app.cli.lease import TIMEOUT
from app.cli.patches.commits import is_ancestor, merged_at
from app.cli.runner.cleanup import remove_if_saved
from app.cli.runner.repository import Repository
from app.cli.runner.worktrees import Listed, Worktree, list_worktrees, task_of_branch, task_of_worktree
from app.cli.server import Server
from app.cli.terminal import printable

_NAMED_WORKTREES = 5


class Tidier:
    def __init__(self, repository: Repository, server: Server) -> None:
        self._repository, self._root, self._server = repository, repository.root, replace(server, timeout=TIMEOUT)
        # What each task was last examined with. It is examined again only when that changes.
        self._examined: dict[str, object] = {}
        self._named: set[Path] = set()

    def tidy(self, trunk: str, unmerged: set[str]) -> None:
        """`unmerged` are the tasks whose patches had not landed when `trunk` was the tip."""
        branches, worktrees, kept = self._branches(), self._worktrees(), []
        self._examined = {task: seen for task, seen in self._examined.items() if task not in unmerged}
        for task in sorted((branches.keys() | worktrees.keys()) - unmerged):
            seen = (trunk, branches[task], [(each, each.path.exists()) for each in worktrees[task]])
            if self._examined.get(task) == seen:
                continue
            with _locked_if_free(lock := self._repository.task_lock(task)) as has_no_run:
                if not has_no_run:
                    continue
                self._examined[task] = seen
                if self._is_done(task):
                    kept += [each.path for each in worktrees[task] if not self._remove_worktree(each, trunk)]
                    self._remove_branches(branches[task], trunk)
                lock.unlink(missing_ok=True)
        self._name([path for path in kept if path not in self._named])

    def _branches(self) -> defaultdict[str, dict[str, str]]:
        """Each task's branches, with their tips."""
        found: defaultdict[str, dict[str, str]] = defaultdict(dict)
        listed = git(self._root, "for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads/dibs/")
        for tip, _, name in (line.partition(" ") for line in listed.split("\n")):
            if (task := task_of_branch(name)) and name != self._repository.config.trunk:
                found[task][name] = tip
        return found

    def _worktrees(self) -> defaultdict[str, list[Listed]]:
        found = defaultdict(list)
        for each in list_worktrees(self._root):
            if task := task_of_worktree(self._repository, each.path):
                found[task].append(each)
        return found

    def _is_done(self, task: str) -> bool:
        try:
            return bool(self._server.call("GET", f"/tasks/{task}")["state"] == "done")
        except Refused as refusal:
            if refusal.code not in ("not_found", "invalid_input"):
                del self._examined[task]
                raise
            return False

    def _has_landed(self, commit: str, trunk: str) -> bool:
        if is_ancestor(self._root, commit, trunk):
            return True
        # A squash leaves the commits out of the trunk, so they must be at origin, where a pull request keeps them.
        is_pushed = not git(self._root, "rev-list", "-1", commit, "--not", trunk, "--remotes=origin")
        return is_pushed and bool(merged_at(self._root, commit, trunk))

    def _remove_worktree(self, listed: Listed, trunk: str) -> bool:
        if not (listed.head.strip("0") and self._has_landed(listed.head, trunk)):
            return False
        if not listed.path.exists():  # A person deleted the folder, and git still lists it.
            return ask_git(self._root, "worktree", "remove", str(listed.path)) is not None
        # Without its `.git`, git would answer for the user's checkout.
        worktree = Worktree(listed.path, listed.branch or "HEAD", is_new=False, continues=True)
        return (listed.path / ".git").exists() and remove_if_saved(self._repository, worktree) is None

    def _remove_branches(self, tips: dict[str, str], trunk: str) -> None:
        for name, tip in tips.items():
            if self._has_landed(tip, trunk):
                with private.locked(self._repository.worktrees_lock):
                    if ask_git(self._root, "rev-parse", "--verify", f"refs/heads/{name}") == tip:
                        # Git refuses while the branch is checked out, rebased or bisected anywhere.
                        ask_git(self._root, "branch", "--delete", "--force", name)

    def _name(self, kept: list[Path]) -> None:
        if not kept:
            return
        self._named.update(kept)
        names = [str(path.relative_to(self._root)) for path in kept[:_NAMED_WORKTREES]]
        more = f" and {len(kept) - len(names)} more" if len(kept) > len(names) else ""
        text = (
            f"Kept for files or commits that did not land with their Done task: {', '.join(names)}{more}. "
            f"`git worktree remove --force {names[0]}` discards that worktree's files."
        )
        with suppress(OSError):  # The terminal may be closed.
            click.echo(printable(text), err=True)


@contextmanager
def _locked_if_free(path: Path) -> Iterator[bool]:
    with path.open("a") as file:
        is_locked = False
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_locked = private.is_still_at(file, path)
        yield is_locked
