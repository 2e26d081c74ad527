"""Moving a local branch that someone may have checked out, without touching their uncommitted work."""

from collections.abc import Iterable
from pathlib import Path

from app.cli.git import GitFailed, ask_git, git, git_entries, readable
from app.cli.patches.commits import current_branch
from app.cli.runner.worktrees import list_worktrees

_LISTED_PATHS = 5
_SUBMODULE_MOVED = ":160000 160000 "
# In a worktree's git folder, the files that name the branch of an operation that has detached HEAD for a while.
_PAUSED_ON = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


class InTheWay(Exception):
    """The message says what a person must do before the trunk can move."""


def checkouts_of(root: Path, branch: str) -> list[Path]:
    return [each.path for each in list_worktrees(root) if each.branch == branch and each.path.exists()]


def unsaved_paths(checkout: Path) -> set[str]:
    """What is changed, untracked or ignored there. It does not take git's lock, which the user may need."""
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
    return {entry[3:] for entry in git_entries(checkout, "--no-optional-locks", "status", *options)}


def require_untouched(checkout: Path, unsaved: set[str], changed: Iterable[str]) -> None:
    """A file is also lost when a folder takes its place, and a folder when a file does."""
    files = {path.rstrip("/") for path in unsaved if not path.endswith("/")}
    holding = {str(folder) for path in unsaved for folder in (Path(path), *Path(path).parents)}
    ignored_folders = {Path(path) for path in unsaved if path.endswith("/")}
    touched = [
        path
        for path in changed
        if path in holding
        or any(str(folder) in files for folder in Path(path).parents)
        or (ignored_folders & set(Path(path).parents) and _exists(checkout / path))
    ]
    if touched:
        names = ", ".join(map(readable, touched[:_LISTED_PATHS])) + (" and more" if touched[_LISTED_PATHS:] else "")
        raise InTheWay(f"It would touch uncommitted work in {checkout}: {names}. Commit, stash or move that.")


def fast_forward(root: Path, branch: str, tip: str, commit: str) -> None:
    """Move the branch only if it is still at `tip`."""
    _require_no_rebase(root, branch)
    checkouts = checkouts_of(root, branch)
    if not checkouts:
        git(root, "update-ref", "-m", "dibs: land", f"refs/heads/{branch}", commit, tip)
        return
    checkout, *others = checkouts
    if others:
        raise InTheWay(f"{branch} is checked out in both {checkout} and {others[0]}. Switch one to another branch.")
    require_untouched(checkout, unsaved_paths(checkout), changed_paths(root, tip, commit))
    if (current_branch(checkout), git(checkout, "rev-parse", "HEAD")) != (branch, tip):
        raise GitFailed(f"{branch} has moved.")
    git(checkout, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit)


def changed_paths(root: Path, before: str, after: str) -> list[str]:
    """Less submodules that only move to another commit: a merge leaves their files as they are."""
    entries = git_entries(root, "diff-tree", "-r", "-z", "--raw", "--no-renames", before, after)
    changes = zip(entries[::2], entries[1::2], strict=True)
    return [path for modes, path in changes if not modes.startswith(_SUBMODULE_MOVED)]


def _require_no_rebase(root: Path, branch: str) -> None:
    for worktree in list_worktrees(root):
        own = None if worktree.branch else ask_git(worktree.path, "rev-parse", "--absolute-git-dir")
        marks = [Path(own, name) for name in _PAUSED_ON if Path(own, name).exists()] if own else []
        if any(mark.read_text(errors="replace").strip().removeprefix("refs/heads/") == branch for mark in marks):
            raise InTheWay(f"{branch} is being rebased or bisected in {worktree.path}. Finish that first.")


def _exists(path: Path) -> bool:
    return path.exists() or path.is_symlink()
