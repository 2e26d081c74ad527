"""Removing a worktree after its run. Nothing that the command made and did not commit is ever removed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from app.cli import private
from app.cli.git import GitFailed, git
from app.cli.patches.commits import current_branch
from app.cli.runner.repository import Repository
from app.cli.runner.worktrees import Worktree

# Folders that tools make again by themselves, known by their name or by a file that they hold.
CACHES = {"node_modules", "__pycache__", ".gradle", ".hypothesis", ".tox", ".next", ".turbo"}
CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")
_GENERATED = "dibs-generated.json"


@contextmanager
def noting_generated(worktree: Worktree, within: Sequence[Path] = ()) -> Iterator[None]:
    """Ignored files that appear meanwhile can be made again, so they do not keep the worktree unless they change.

    Naming the paths that they can appear `within` saves git from reading the whole worktree.
    """
    record = worktree.git_path(_GENERATED)
    commands_own = _worth_keeping(worktree, within)
    try:
        yield
    finally:
        generated = {name for name in worktree.ignored(within) - commands_own if not is_cache(worktree, name)}
        private.write(record, private.read(record) | {name: _last_change(worktree.path / name) for name in generated})


def remove_if_saved(repository: Repository, worktree: Worktree) -> str | None:
    """Remove the worktree if its branch has all the work that is in it, or else say why it stays."""
    try:
        if why := _why_keep(worktree):
            return why
        # Git removes a worktree that has submodules only by force.
        force = ["--force"] if (worktree.path / ".gitmodules").exists() else []
        with private.locked(repository.worktrees_lock):
            git(repository.root, "worktree", "remove", *force, str(worktree.path))
    except GitFailed as error:
        return str(error)
    return None


def _why_keep(worktree: Worktree) -> str | None:
    if worktree.uncommitted():
        return "it has changes that are not committed"
    if current_branch(worktree.path) is None:
        return "its commits are on no branch"
    # An ignored file may be the very report that was asked for, and `git worktree remove` would delete it.
    if kept := _worth_keeping(worktree):
        return f"it holds {min(kept)}, which git ignores"
    if (worktree.path / ".gitmodules").exists():
        unpushed = "git rev-list -1 HEAD --branches --not --remotes --tags"
        if git(worktree.path, "submodule", "--quiet", "foreach", "--recursive", unpushed):
            return "a submodule has commits that are not pushed"
    return None


def _worth_keeping(worktree: Worktree, within: Sequence[Path] = ()) -> set[str]:
    generated = private.read(worktree.git_path(_GENERATED))
    ignored = (name for name in worktree.ignored(within) if not is_cache(worktree, name))
    return {name for name in ignored if name not in generated or generated[name] != _last_change(worktree.path / name)}


def _last_change(path: Path) -> int:
    inside = path.rglob("*") if path.is_dir() and not path.is_symlink() else ()
    return max(each.lstat().st_mtime_ns for each in (path, *inside))


def is_cache(worktree: Worktree, name: str) -> bool:
    return any(
        folder.name in CACHES or any((worktree.path / folder / mark).exists() for mark in CACHE_MARKS)
        for folder in (Path(name), *Path(name).parents[:-1])
    )
