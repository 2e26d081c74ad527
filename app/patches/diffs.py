"""Storing and reading diffs. They are large, so neither takes the workspace's lock."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from psycopg.types.json import Jsonb
from pydantic import Field, StringConstraints

from app.change import reading
from app.core.actors import Caller, Scope
from app.core.arguments import Args, TaskId
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import invalid, not_found
from app.core.replies import Reply
from app.db.enums import DiffView, FileStatus
from app.db.sql import Database, database
from app.db.tables.patches import Patch
from app.db.tables.runs import Run
from app.db.transactions import Change, Reading
from app.patches.rules.reading import latest_patch
from app.patches.senders import FromSender, completed_run, too_late
from app.tasks.rules.loading import load_task

MAX_FILES = 10_000
# A runner sends 20 MB a view at most. Escapes and marks of removed secrets can add to that.
MAX_RUN_BYTES = 100_000_000

# Spaces at either end of a path are part of it.
FilePath = Annotated[str, StringConstraints(min_length=1, max_length=20_000)]
Count = Annotated[int, Field(ge=0, le=2**31 - 1)]

# A part may be sent twice, but nothing is changed or added once the patch is there for people to see.
_STORE = """
    INSERT INTO patch_files (run_id, view, position, workspace_id, task, path, old_path, status, added, removed,
                             is_binary, cut, diff)
    SELECT r.id, %(view)s, f.position, r.workspace_id, r.task, f.path, f.old_path, f.status, f.added, f.removed,
           f."binary", f.cut, f.diff
    FROM runs r, jsonb_to_recordset(%(files)s) AS f(
        position int, path text, old_path text, status text, added int, removed int, "binary" bool, cut bool, diff text)
    WHERE r.id = %(run)s AND (%(replacing)s OR NOT EXISTS (SELECT FROM patches WHERE run_id = r.id))
    ON CONFLICT DO NOTHING"""
_STORED_BYTES = "SELECT sum(octet_length(diff) + octet_length(path))::bigint FROM patch_files WHERE run_id = %(run)s"
_DIFFS = "SELECT path, cut, diff FROM patch_files WHERE run_id = %(run)s AND view = %(view)s ORDER BY position"


class ChangedFile(Args):
    path: FilePath
    old_path: FilePath | None = None
    status: FileStatus = FileStatus.MODIFIED
    added: Count = 0
    removed: Count = 0
    binary: bool = False
    cut: bool = False
    diff: str = ""


class UploadDiff(FromSender):
    view: DiffView = DiffView.WHOLE
    first: int = Field(0, ge=0, lt=MAX_FILES)
    """How many files the earlier parts held."""
    files: list[ChangedFile] = Field(max_length=MAX_FILES)


def _upload_without_lock(caller: Caller, args: UploadDiff) -> Reply | None:
    if args.idempotency_key:
        return None
    with reading(caller) as r:
        r.actor.require(Scope.WRITE, "upload_diff")
        run = _run_to_store_for(r, args)
    with database() as sql:
        return store_files(sql, run.id, args.view, args.first, args.files)


@operation(Scope.WRITE, "POST /patches/diff", tool=False, shortcut=_upload_without_lock)
def upload_diff(c: Change, args: UploadDiff) -> Reply:
    """Send a completed run's changed files with their diffs, in one or more parts, before submit_patch."""
    return store_files(c, _run_to_store_for(c, args).id, args.view, args.first, args.files)


def _run_to_store_for(r: Reading, args: UploadDiff) -> Run:
    run, runner = completed_run(r, args)
    if runner and not run.awaits_patch:
        raise too_late(run)
    return run


def store_files(
    sql: Database, run_id: str, view: DiffView, first: int, files: list[ChangedFile], *, replacing: bool = False
) -> Reply:
    if sql.count(_STORED_BYTES, run=run_id) > MAX_RUN_BYTES:
        raise invalid("files", "This run's diffs are over 100 MB.", "Send the other files with cut, and no diff.")
    rows = [file.model_dump() | {"position": first + at} for at, file in enumerate(files[: MAX_FILES - first])]
    sql.run(_STORE, run=run_id, view=view.value, files=Jsonb(rows), replacing=replacing)
    return {"files": first + len(rows)}


class ReadDiff(Args):
    id: TaskId
    view: DiffView = DiffView.WHOLE
    """since_review is what changed since the head that a person last reviewed."""


@dataclass(frozen=True, slots=True)
class _FileDiff:
    path: str
    cut: bool
    diff: str


def patch_to_read(r: Reading, args: ReadDiff) -> Patch:
    task = load_task(r, args.id)
    if (patch := latest_patch(r, task.number)) is None:
        hint = "A task gets one when it is completed in a git repository, under `dibs run` or with the hooks."
        raise not_found("id", f"{task_id(task.number)} has no patch.", hint)
    if args.view == DiffView.SINCE_REVIEW and not patch.reviewed_head:
        raise not_found("view", f"{task_id(task.number)} has no earlier review to compare with.", "Read it whole.")
    return patch


def diff_text(r: Reading, args: ReadDiff) -> Iterator[str]:
    """Whatever is not shown whole is said first, in lines that `git apply` skips."""
    patch = patch_to_read(r, args)
    files = r.all(_FileDiff, _DIFFS, run=patch.run_id, view=args.view.value)
    yield from (f"# The diff of {file.path!r} is too long, and is not shown whole.\n" for file in files if file.cut)
    if args.view == DiffView.WHOLE and patch.file_count > len(files):
        yield f"# {patch.file_count - len(files):,} more files changed, and are not shown.\n"
    yield from (file.diff for file in files)
