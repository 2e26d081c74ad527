"""Running git, always without a shell."""

import subprocess
from pathlib import Path


class GitFailed(Exception):
    pass


def git(folder: Path, *arguments: str) -> str:
    done = subprocess.run(
        ["git", "-C", folder, *arguments], stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    )
    if done.returncode:
        raise GitFailed(f"git {arguments[0]} failed: {done.stderr.strip()}")
    return done.stdout.strip()


def ask_git(folder: Path, *arguments: str) -> str | None:
    """What git prints, or None where it has no answer: outside a repository, or with no git at all."""
    try:
        return git(folder, *arguments)
    except (GitFailed, FileNotFoundError):
        return None
