"""A patch's files, with as many of their lines as one reply has room for. The rest are sent on demand."""

from dataclasses import dataclass

from app.core.diff_reading import is_generated
from app.db.enums import DiffView, FileStatus
from app.db.tables.patches import Patch
from app.db.transactions import Reading
from app.http.pages.patches.lines import Lines, render_lines

FILES_AT_ONCE = 100
# Enough for 2,000 changed lines with the lines around them.
ROWS_AT_ONCE = 4000
CHARACTERS_AT_ONCE = 250_000

_OF_VIEW = "patch_files WHERE run_id = %(run)s AND view = %(view)s"
_FILES = f"""SELECT position, path, old_path, status, added, removed, is_binary, cut, octet_length(diff) AS size
    FROM {_OF_VIEW} AND position >= %(first)s ORDER BY position LIMIT %(limit)s"""
_DIFFS = f"SELECT position, diff FROM {_OF_VIEW} AND position = ANY(%(positions)s)"


@dataclass(frozen=True, slots=True)
class File:
    position: int
    path: str
    old_path: str | None
    status: FileStatus
    added: int
    removed: int
    is_binary: bool
    cut: bool
    size: int

    @property
    def generated(self) -> bool:
        return is_generated(self.path)


@dataclass(frozen=True, slots=True)
class _Diff:
    position: int
    diff: str


@dataclass(frozen=True, slots=True)
class Files:
    view: DiffView
    files: list[File]
    """Generated files come last."""
    lines: dict[int, Lines]
    """By position, for those files that there was room for."""
    first_to_read: int | None
    more_from: int | None


def list_of_files(r: Reading, patch: Patch, view: DiffView, first: int = 0) -> Files:
    found = r.all(File, _FILES, run=patch.run_id, view=view.value, first=first, limit=FILES_AT_ONCE + 1)
    files = sorted(found[:FILES_AT_ONCE], key=lambda file: file.generated)
    wanted, room = [], CHARACTERS_AT_ONCE
    for file in files:
        if not file.generated and room > 0:
            wanted.append(file)
            room -= file.size
    to_read = [file.position for file in wanted if file.added or file.removed]
    more_from = found[-1].position if len(found) > FILES_AT_ONCE else None
    return Files(view, files, _lines(r, patch, view, wanted, 0), to_read[0] if to_read else None, more_from)


def one_file(r: Reading, patch: Patch, view: DiffView, position: int, skip: int) -> Files:
    found = r.all(File, _FILES, run=patch.run_id, view=view.value, first=position, limit=1)
    files = [file for file in found if file.position == position]
    return Files(view, files, _lines(r, patch, view, files, skip), position, None)


def _lines(r: Reading, patch: Patch, view: DiffView, files: list[File], skip: int) -> dict[int, Lines]:
    found = r.all(_Diff, _DIFFS, run=patch.run_id, view=view.value, positions=[file.position for file in files])
    rendered: dict[int, Lines] = {}
    rows, characters = ROWS_AT_ONCE, CHARACTERS_AT_ONCE
    for each in sorted(found, key=lambda each: each.position):
        if rows <= 0 or characters <= 0:
            break
        lines = rendered[each.position] = render_lines(each.diff, skip, rows, characters)
        rows, characters = rows - lines.rows, characters - lines.characters
    return rendered
