"""The difference between two commits, a file at a time. Git's plumbing is used, so no setting changes its form."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from app.cli.git import git_entries, git_lines

FILE_BYTES = 2_000_000
PATCH_BYTES = 20_000_000
DIFF = ("-c", "core.quotePath=false", "diff-tree", "-r", "--find-renames", "--ignore-submodules=none")

_STATUSES = {"A": "added", "D": "deleted", "R": "renamed"}
# A row of equals signs alone is also how a heading is underlined.
_CONFLICT_MARKER = re.compile(rb"\+(<{7}|>{7})( |\r?$)")


@dataclass
class FileChange:
    path: str
    old_path: str | None
    status: str
    added: int = 0
    removed: int = 0
    binary: bool = False
    diff: str = ""
    cut: bool = False
    """The diff is too long to keep whole."""
    has_conflict_markers: bool = False


def changed_files(folder: Path, base: str, head: str) -> list[FileChange]:
    files = _listed(folder, base, head)
    room = PATCH_BYTES
    for number, lines in groupby(_numbered(git_lines(folder, *DIFF, "--patch", base, head)), key=itemgetter(0)):
        file, kept = files[number], bytearray()
        for _, line in lines:
            file.has_conflict_markers |= bool(_CONFLICT_MARKER.match(line))
            file.cut |= len(kept) + len(line) > min(FILE_BYTES, room)
            if not file.cut:
                kept += line
        file.diff = as_text(kept)
        room -= len(kept)
    return files


def as_text(content: bytes | bytearray) -> str:
    return content.decode(errors="backslashreplace").replace("\0", "\\x00")


def _listed(folder: Path, base: str, head: str) -> list[FileChange]:
    entries = iter(git_entries(folder, *DIFF, "-z", "--raw", "--numstat", base, head))
    files: list[FileChange] = []
    counted = 0
    for entry in entries:
        if entry.startswith(":"):
            letter = entry.split()[-1][0]
            old_path = next(entries) if letter == "R" else None
            files.append(FileChange(next(entries), old_path, _STATUSES.get(letter, "modified")))
            continue
        added, removed, path = entry.split("\t", 2)
        if not path:  # A rename's two paths follow.
            next(entries), next(entries)
        file = files[counted]
        file.binary = added == "-"
        file.added, file.removed = (0, 0) if file.binary else (int(added), int(removed))
        counted += 1
    return files


def _numbered(lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each line with the number of its file. A file that became a link has the same header twice."""
    number, header, at_line_start = -1, b"", True
    for line in lines:
        if at_line_start and line.startswith(b"diff --git ") and line != header:
            number, header = number + 1, line
        at_line_start = line.endswith(b"\n")
        yield number, line
