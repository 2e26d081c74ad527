"""A worktree remembers the last lease taken in it, so that the pre-push hook can ask after it.

A sandbox may make the git folder read-only. That must not cost the caller its lease, so such a write is skipped.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from app.cli import private
from app.cli.git import ask_git


def fence_path(folder: Path) -> Path | None:
    git_folder = ask_git(folder, "rev-parse", "--absolute-git-dir")
    return Path(git_folder, "dibs-lease.json") if git_folder else None


def fence(folder: Path, url: str, started: dict[str, Any]) -> None:
    if path := fence_path(folder):
        held = {"url": url, "id": started["task"]["id"], "leaseToken": started["leaseToken"]}
        with suppress(OSError), private.locked(path.with_suffix(".lock")):
            private.write(path, held | {"expiresAt": started.get("expiresAt")})


def move_fence(folder: Path, token: str, renewal: dict[str, Any]) -> None:
    """Keep the deadline in a renewal's reply, or that there is none any more, for when Dibs cannot be asked."""
    if "expiresAt" in renewal or renewal.get("code") == "lease_lost":
        _change(folder, token, {"expiresAt": renewal["expiresAt"] if renewal["ok"] else None})


def unfence(folder: Path, token: str) -> None:
    """For a run that its holder ended: a later run of the task must not make that look like a lost lease."""
    _change(folder, token, None)


def _change(folder: Path, token: str, news: dict[str, Any] | None) -> None:
    if not ((path := fence_path(folder)) and path.exists()):
        return
    with suppress(OSError), private.locked(path.with_suffix(".lock")):
        if (held := private.read(path)).get("leaseToken") != token:
            return
        if news:
            private.write(path, held | news)
        else:
            path.unlink()
