"""Reading a patch from a repository."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from app.cli.git import git, git_entries, git_lines
from app.cli.patches.commits import combined, independent, merged_at, present, revision_range, try_merge
from app.cli.patches.diffs import DIFF, FileChange, as_text, changed_files

Redact = Callable[[str], str]

_SCAN_BYTES = 1 << 20
# Kept between two pieces of a long text, so that a key that lies across the cut is still seen whole.
_OVERLAP_BYTES = 1 << 14


@dataclass(frozen=True)
class Patch:
    branch: str
    base: str
    head: str
    commits: list[str]
    """Its own, oldest first."""
    files: list[FileChange]
    built_on: list[str]
    """The latest of the commits that it has and that its diff leaves out."""


@dataclass(frozen=True)
class Reviewed:
    """The task's patch that a person last reviewed."""

    head: str
    built_on: list[str]


def read_patch(folder: Path, branch: str, head: str, excluded: Sequence[str | None]) -> Patch:
    """All that `head` has beyond `excluded`: the trunk, and the patches that stand accepted."""
    others = present(folder, excluded)
    listed = git(folder, "rev-list", "--boundary", "--reverse", "--stdin", stdin=revision_range([head], others)).split()
    commits = [line for line in listed if not line.startswith("-")]
    if not commits:
        return Patch(branch, head, head, [], [], [])
    boundary = independent(folder, [line[1:] for line in listed if line.startswith("-")])
    # A branch with a history of its own brings every file that it has.
    base = combined(folder, boundary) if boundary else git(folder, "mktree")
    return Patch(branch, base, head, commits, changed_files(folder, base, head), boundary)


def changes_since(folder: Path, patch: Patch, reviewed: Reviewed) -> list[FileChange] | None:
    """What changed since a review, apart from what a newer base brought. None if the whole patch must be read."""
    needed = {reviewed.head, patch.base, *reviewed.built_on}
    if present(folder, needed) != needed:
        return None
    # That review left out code which this patch would now bring, as when a dependency was dropped since.
    if not all(merged_at(folder, commit, patch.base) for commit in reviewed.built_on):
        return None
    files = changed_files(folder, try_merge(folder, reviewed.head, patch.base).tree, patch.head)
    for file in files:  # A resolved conflict shows as its markers being removed, and git labels those with hashes.
        file.diff = file.diff.replace(f"\n-<<<<<<< {reviewed.head}", "\n-<<<<<<< as last reviewed")
        file.diff = file.diff.replace(f"\n->>>>>>> {patch.base}", "\n->>>>>>> merged in since")
    return files


def touched_between(folder: Path, before: str, after: str, patterns: Sequence[str]) -> list[str]:
    """The paths that were added, changed, removed or renamed, among those that match."""
    # In the first form `*` also matches slashes, and in the second `**/` also matches no folder at all.
    pathspecs = [f":({magic}){pattern}" for pattern in patterns for magic in ("icase", "icase,glob")]
    return git_entries(folder, *DIFF, "--no-renames", "--name-only", "-z", before, after, "--", *pathspecs)


def commits_with_secrets(folder: Path, patch: Patch, redact: Redact, private_paths: Sequence[Path] = ()) -> list[str]:
    """Every commit is read, since one that a later commit undoes would still be pushed."""
    if not patch.commits:
        return []
    asked = "".join(f"{commit}\n" for commit in patch.commits)
    found = {commit for commit, text in _added_text(folder, asked) if redact(text) != text}
    if private_paths:
        pathspecs = [f":(literal){path}" for path in private_paths]
        touching = ("diff-tree", "--stdin", "-r", "-c", "--root", "--no-patch", "--format=%H", "--", *pathspecs)
        found |= set(git(folder, *touching, stdin=asked).split())
    return [commit for commit in patch.commits if commit in found]


def _added_text(folder: Path, commits: str) -> Iterator[tuple[str, str]]:
    """Each commit's message and the lines that it adds, in pieces."""
    options = ("--stdin", "--always", "--root", "--cc", "--unified=0", "--format=%x00%H %P%n%B")
    commit, width, text, in_message, keeping, at_line_start = "", 1, bytearray(), False, False, True
    for line in git_lines(folder, *DIFF, *options, stdin=commits):
        skipped = 0
        if at_line_start and line.startswith(b"\0"):
            yield commit, as_text(text)
            commit, *parents = line[1:].decode().split()
            # A merge's diff has a column for each parent, and a line is its own if it is new to them all.
            width, text, in_message, keeping = max(1, len(parents)), bytearray(), True, False
        elif at_line_start:
            in_message &= not line.startswith(b"diff --")
            keeping, skipped = in_message or line.startswith(b"+" * width), 0 if in_message else width
        at_line_start = line.endswith(b"\n")
        if keeping:
            text += line[skipped:]
        if len(text) > _SCAN_BYTES:
            yield commit, as_text(text)
            del text[:-_OVERLAP_BYTES]
    yield commit, as_text(text)
