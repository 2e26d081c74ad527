"""Where the trunk is, for each `land` mode: a branch of this clone, or of origin."""

from pathlib import Path
from typing import Protocol

from app.cli.landing.checkout import changed_paths, checkouts_of, fast_forward, require_untouched, unsaved_paths
from app.cli.landing.origin import delete_landed_branches, fetch_commits, push
from app.cli.patches.commits import present
from app.cli.runner.repository import Repository


class Destination(Protocol):
    """One is made for each landing."""

    def gather(self, heads: list[str]) -> set[str]:
        """Which of these commits are in this clone or can be fetched."""

    def require_room(self, before: str, after: str) -> None:
        """Raises `InTheWay` if this one merge could not be landed now."""

    def move(self, tip: str, commit: str, worktree: Path) -> None:
        """Move the trunk forward from `tip`, or raise. `worktree` has `commit` checked out."""

    def tidy(self, tasks: list[str], tip: str) -> None:
        """Remove what was only needed to land these tasks, which `tip` now has."""


class LocalBranch:
    def __init__(self, repository: Repository) -> None:
        self._root, self._branch = repository.root, str(repository.config.trunk)
        self._unsaved = {checkout: unsaved_paths(checkout) for checkout in checkouts_of(self._root, self._branch)}

    def gather(self, heads: list[str]) -> set[str]:
        return present(self._root, heads)

    def require_room(self, before: str, after: str) -> None:
        for checkout, unsaved in self._unsaved.items():
            require_untouched(checkout, unsaved, changed_paths(self._root, before, after))

    def move(self, tip: str, commit: str, worktree: Path) -> None:
        fast_forward(self._root, self._branch, tip, commit)

    def tidy(self, tasks: list[str], tip: str) -> None:
        """Nothing was pushed."""


class OriginBranch:
    def __init__(self, repository: Repository) -> None:
        self._root, self._branch = repository.root, str(repository.config.trunk)

    def gather(self, heads: list[str]) -> set[str]:
        return fetch_commits(self._root, heads)

    def require_room(self, before: str, after: str) -> None:
        """A push touches no checkout."""

    def move(self, tip: str, commit: str, worktree: Path) -> None:
        # From the worktree, so that a pre-push hook sees the code that is pushed.
        push(self._root, commit, self._branch, from_worktree=worktree)

    def tidy(self, tasks: list[str], tip: str) -> None:
        delete_landed_branches(self._root, tasks, self._branch, tip)


def destination_of(repository: Repository) -> Destination:
    return LocalBranch(repository) if repository.config.land == "local" else OriginBranch(repository)
