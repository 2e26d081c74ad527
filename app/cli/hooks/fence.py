"""A worktree remembers the last lease taken in it, so that the pre-push hook can ask after it."""

from pathlib import Path

from app.cli import private
from app.cli.git import ask_git


def fence_path(folder: Path) -> Path | None:
    git_folder = ask_git(folder, "rev-parse", "--absolute-git-dir")
    return Path(git_folder, "dibs-lease.json") if git_folder else None


def fence(folder: Path, url: str, task: str, token: str) -> None:
    if path := fence_path(folder):
        private.write(path, {"url": url, "id": task, "leaseToken": token})


def unfence(folder: Path, token: str) -> None:
    """For a run that its holder ended: a later run of the task must not make that look like a lost lease."""
    if (path := fence_path(folder)) and private.read(path).get("leaseToken") == token:
        path.unlink(missing_ok=True)
