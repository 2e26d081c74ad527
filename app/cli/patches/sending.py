"""A patch in the form that the server takes. Its diff goes first, in parts, with secrets removed."""

import json
from collections.abc import Iterator

from app.cli.failures import Json
from app.cli.git import readable
from app.cli.patches.diffs import FileChange
from app.cli.patches.reading import Patch, Redact

MAX_FILES = 10_000
MAX_LISTED = 100
# A request may hold 4 MiB.
_PART_BYTES = 3_500_000
_PART_FILES = 2000


def diff_parts(files: list[FileChange], view: str, redact: Redact) -> Iterator[Json]:
    """The arguments of each `upload_diff`. `view` is `whole` or `since_review`."""
    part: list[Json] = []
    first = size = 0
    for file in files[:MAX_FILES]:
        entry = _entry(file, redact)
        while (length := len(json.dumps(entry))) > _PART_BYTES:
            half = entry["diff"][: len(entry["diff"]) // 2]
            entry |= {"diff": half[: half.rfind("\n") + 1], "cut": True}
        if size + length > _PART_BYTES or len(part) == _PART_FILES:
            yield {"view": view, "first": first, "files": part}
            part, first, size = [], first + len(part), 0
        part.append(entry)
        size += length
    if part:
        yield {"view": view, "first": first, "files": part}


def patch_arguments(patch: Patch, secret_commits: list[str]) -> Json:
    """What every `submit_patch` has."""
    return {
        "branch": readable(patch.branch),
        "base": patch.base,
        "head": patch.head,
        "builtOn": patch.built_on[:MAX_LISTED],
        "fileCount": len(patch.files),
        "added": sum(file.added for file in patch.files),
        "removed": sum(file.removed for file in patch.files),
        "secretCommits": secret_commits[:MAX_LISTED],
    }


def listed(paths: list[str]) -> list[str]:
    more = [f"and {len(paths) - MAX_LISTED + 1:,} more"] if len(paths) > MAX_LISTED else []
    return [*map(readable, paths[: MAX_LISTED - len(more)]), *more]


def _entry(file: FileChange, redact: Redact) -> Json:
    return {
        "path": readable(file.path),
        "oldPath": file.old_path and readable(file.old_path),
        "status": file.status,
        "added": file.added,
        "removed": file.removed,
        "binary": file.binary,
        "diff": _redacted(file.diff, redact),
        "cut": file.cut,
    }


def _redacted(diff: str, redact: Redact) -> str:
    """Each line keeps its place and its sign, or a removal would shift or hide the lines around it."""
    header, hunk, body = diff.partition("\n@@")
    first, *lines = body.split("\n")
    signs, text = [line[:1] for line in lines], "\n".join(line[1:] for line in lines)
    cleaned = redact(text).split("\n") if lines else []
    return redact(header + hunk + first) + "".join(f"\n{sign}{line}" for sign, line in zip(signs, cleaned, strict=True))
