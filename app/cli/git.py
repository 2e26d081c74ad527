"""Running git: without a shell, without prompts, and without Dibs's variables, since hooks may be a task's code."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile

_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "GIT_EDITOR": "true"}
# Any of these would send a command that is meant for a worktree to the user's own checkout.
_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_LONGEST_LINE = 1 << 20


class GitFailed(Exception):
    pass


def environment_without_dibs() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not (name.startswith("DIBS_") or name in _LOCATIONS)}


def run_git(
    folder: Path, *arguments: str, stdin: str = "", seconds: float | None = None
) -> subprocess.CompletedProcess[bytes]:
    """For a command whose exit code is its result. It runs in its own session, so ssh has no terminal to ask on."""
    return subprocess.run(
        ["git", "-C", folder, *arguments],
        input=os.fsencode(stdin),
        capture_output=True,
        env=environment_without_dibs() | _NO_PROMPTS,
        start_new_session=True,
        timeout=seconds,
    )


def git(folder: Path, *arguments: str, stdin: str = "", seconds: float | None = None) -> str:
    """What git prints, less the last line break. Paths in it can be given back to git or the file system."""
    try:
        done = run_git(folder, *arguments, stdin=stdin, seconds=seconds)
    except subprocess.TimeoutExpired:
        raise _failure(arguments, f"It did not finish within {seconds} seconds.".encode()) from None
    if done.returncode:
        raise _failure(arguments, done.stderr + done.stdout)
    return os.fsdecode(done.stdout).removesuffix("\n")


def ask_git(folder: Path, *arguments: str) -> str | None:
    """What git prints, or None if it fails, as it does outside a repository or when git is not installed."""
    try:
        return git(folder, *arguments)
    except (GitFailed, FileNotFoundError):
        return None


def git_entries(folder: Path, *arguments: str) -> list[str]:
    """For a command that was given `-z`."""
    return git(folder, *arguments).split("\0")[:-1]


def git_lines(folder: Path, *arguments: str, stdin: str = "") -> Iterator[bytes]:
    """Output of any size, a line at a time. A very long line comes in pieces."""
    with TemporaryFile() as given, TemporaryFile() as errors:
        given.write(os.fsencode(stdin))
        given.seek(0)
        with subprocess.Popen(
            ["git", "-C", folder, *arguments],
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=environment_without_dibs() | _NO_PROMPTS,
            start_new_session=True,
        ) as process:
            assert process.stdout
            while line := process.stdout.readline(_LONGEST_LINE):
                yield line
        if process.returncode:
            errors.seek(0)
            raise _failure(arguments, errors.read())


def readable(name: str) -> str:
    """A path or branch that may not be UTF-8, as text that can be sent and stored."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _failure(arguments: tuple[str, ...], output: bytes) -> GitFailed:
    name = next(each for each in arguments if not each.startswith("-") and "=" not in each)
    return GitFailed(f"git {name} failed: {output.decode(errors='replace').strip()}")
