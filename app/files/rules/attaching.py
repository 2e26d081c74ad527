"""Giving uploaded files their task. This is the only step of an upload that holds the workspace's lock."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import islice
from typing import Annotated

from pydantic import Field

from app.core.arguments import Name
from app.core.file_limits import MAX_FILES_OF_TASK
from app.core.ids import task_id
from app.core.refusals import invalid, not_found
from app.db.enums import FileOwner
from app.db.events import EventType
from app.db.tables.files import File
from app.db.transactions import Change
from app.files.rules.names import alike, unused

FileIds = Annotated[list[Name], Field(max_length=50)]

_UPLOADED = """SELECT * FROM files
    WHERE id = %(id)s AND workspace_id = %(ws)s AND task IS NULL AND author_id = %(author)s FOR UPDATE"""
_SAME = """SELECT * FROM files WHERE task = %(task)s AND workspace_id = %(ws)s AND sha256 = %(sha256)s
    AND author_id = %(author)s AND attached_to = %(to)s AND run_id IS NOT DISTINCT FROM %(run)s::text"""
_NAMES = "SELECT name FROM files WHERE task = %(task)s AND workspace_id = %(ws)s"


def attach_uploads(
    c: Change, task: int, file_ids: Sequence[str] | None, to: FileOwner, *, comment_id: str | None = None
) -> None:
    """For a comment's or a note's `fileIds`."""
    for file_id in dict.fromkeys(file_ids or ()):
        _attach(c, task, _uploaded(c, file_id, "fileIds"), to, comment_id=comment_id)


def attach_upload(c: Change, task: int, file_id: str, run_id: str | None) -> File:
    """To the task itself, or to that run's receipt. Sent a second time, a file is still there once."""
    file, to = _uploaded(c, file_id, "fileId"), FileOwner.RECEIPT if run_id else FileOwner.TASK
    for same in c.all(File, _SAME, task=task, sha256=file.sha256, author=file.author_id, to=to, run=run_id):
        if same.name in islice(alike(file.name), MAX_FILES_OF_TASK):
            c.defer("DELETE FROM files WHERE id = %(id)s", id=file.id)
            return same
    return _attach(c, task, file, to, run_id=run_id)


def _uploaded(c: Change, file_id: str, field: str) -> File:
    if (file := c.one(File, _UPLOADED, id=file_id, author=c.actor.self_id)) is None:
        message = "You have no such upload. One that is not attached is kept for a day."
        raise not_found(field, message, "Upload the file again.")
    return file


def _attach(
    c: Change, task: int, file: File, to: FileOwner, *, comment_id: str | None = None, run_id: str | None = None
) -> File:
    names = c.values(str, _NAMES, task=task)
    if len(names) >= MAX_FILES_OF_TASK:
        message = f"{task_id(task)} has {MAX_FILES_OF_TASK:,} files, which is the most that a task may have."
        raise invalid("id", message, "A person can remove some. Send many small files as one archive.")
    c.update(File, file, task=task, attached_to=to, comment_id=comment_id, run_id=run_id)
    # Files that come together keep their order.
    c.update(File, file, name=unused(file.name, names), created_at=c.now + timedelta(microseconds=len(names)))
    c.event(EventType.FILE_ATTACHED, task, fileId=file.id, name=file.name, size=file.size, runId=run_id)
    return file
