"""A file from its upload to its report. A small one is imported at once, and a large one by a worker."""

from contextlib import suppress
from datetime import timedelta
from hashlib import sha256

from app.change import change, reading
from app.core.actors import Caller
from app.core.ids import new_id
from app.core.refusals import Code, Refusal, invalid, not_found
from app.core.replies import Reply
from app.db import idempotency
from app.db.enums import UploadState
from app.db.outbox import chore
from app.db.sql import database, transaction
from app.db.tables.transfer import Upload
from app.db.transactions import Change, Reading
from app.transfer.importing import authorize
from app.transfer.job import carry_out
from app.transfer.limits import MAX_FILE_BYTES, too_large
from app.transfer.options import Options
from app.transfer.readers.size import needs_worker

KEPT_FOR = timedelta(days=1)
MAX_FILES_KEPT = 5
_ALL_BUT_FILE = ", ".join(column.name for column in Upload.__table__.c if column.name != "file")
_SHOWN = f"{_ALL_BUT_FILE}, file IS NOT NULL AS has_file"


def start(caller: Caller, data: bytes, options: Options, name: str | None = None) -> Upload:
    """A file with a `name` is kept until it is imported, so that it can be tried `again`."""
    if len(data) > MAX_FILE_BYTES:
        raise too_large()
    upload_id, call = new_id("import"), f"import_tasks {sha256(data).hexdigest()}"
    with reading(caller) as r:
        authorize(r.actor)
        if first := _under_the_same_key(r, call, options):
            return first
        oldest = _files_to_drop(r)
    is_large = needs_worker(data)
    with transaction() as sql:  # Storing a file is slow, so it takes no lock.
        sql.defer("DELETE FROM uploads WHERE id = ANY(%(ids)s::text[]) AND state <> 'waiting'", ids=oldest)
        sql.insert(
            Upload,
            id=upload_id,
            workspace_id=caller.workspace_id,
            actor_id=str(caller.actor_id),
            name=name,
            file=data,
            is_large=is_large,
            options={},
            state=UploadState.NEW,
        )
    with change(caller) as c:
        authorize(c.actor)
        if first := _under_the_same_key(c, call, options):  # It raced this one.
            c.defer("DELETE FROM uploads WHERE id = %(id)s", id=upload_id)
            return first
        if options.idempotency_key:
            idempotency.remember(c, call, options, {"id": upload_id})
        upload = _queue(c, find(c, upload_id), options)
    return _at_once_if_small(caller, upload)


def again(caller: Caller, upload_id: str, options: Options) -> Upload:
    with change(caller) as c:
        authorize(c.actor)
        upload = find(c, upload_id)
        if upload.state in (UploadState.WAITING, UploadState.IMPORTED):  # A second press of the button.
            return upload
        _queue(c, upload, options)
    return _at_once_if_small(caller, upload)


def _under_the_same_key(r: Reading, call: str, options: Options) -> Upload | None:
    first = options.idempotency_key and idempotency.recall(r, call, options)
    return r.one(Upload, f"SELECT {_SHOWN} FROM uploads WHERE id = %(id)s", id=first["id"]) if first else None


def _queue(c: Change, upload: Upload, options: Options) -> Upload:
    if not upload.has_file:
        raise not_found("id", "That file is no longer kept.", "Upload it again.")
    c.update(
        Upload, upload, state=UploadState.WAITING, percent=0, options=options.model_dump(by_alias=True), result=None
    )
    # A small file gets its job too, in case this server stops before it is done.
    c.send("import", run_at=c.after(0 if upload.is_large else 60), lane=f"import:{c.workspace.id}", id=upload.id)
    return upload


def _at_once_if_small(caller: Caller, upload: Upload) -> Upload:
    if not upload.is_large:
        with suppress(Refusal):  # Written, but too busy to index: its job finishes that.
            carry_out(upload.id, caller)
    with reading(caller) as r:
        return find(r, upload.id)


def find(r: Reading, upload_id: str) -> Upload:
    """Only the one who uploaded a file sees it."""
    mine = "id = %(id)s AND workspace_id = %(ws)s AND actor_id = %(actor)s"
    upload = r.one(Upload, f"SELECT {_SHOWN} FROM uploads WHERE {mine}", id=upload_id.replace("\x00", ""))
    if upload is None:
        raise not_found("id", "There is no such import.", "An import is kept for a day. Upload the file again.")
    return upload


def outcome(upload: Upload) -> Reply:
    """Its report or its progress; its refusal is raised."""
    result = {name: value for name, value in (upload.result or {}).items() if name != "ok"}
    if upload.state == UploadState.REFUSED:
        raise Refusal(Code(result.pop("code")), result.pop("message"), result.pop("hint"), **result)
    return {"id": upload.id, "state": upload.state} | (
        {"percent": upload.percent} if upload.state == UploadState.WAITING else result
    )


def _files_to_drop(r: Reading) -> list[str]:
    """The oldest, to make room for one more."""
    kept = r.all(
        Upload,
        f"SELECT {_SHOWN} FROM uploads WHERE workspace_id = %(ws)s AND file IS NOT NULL ORDER BY created_at DESC",
    )
    if sum(upload.state == UploadState.WAITING for upload in kept) >= MAX_FILES_KEPT:
        raise invalid("file", f"{MAX_FILES_KEPT} imports are waiting already.", "Check that a worker is running.")
    return [upload.id for upload in kept[MAX_FILES_KEPT - 1 :]]


@chore
def delete_old_uploads() -> None:
    with database() as sql:
        sql.run("DELETE FROM uploads WHERE created_at < dibs_now() - %(age)s", age=KEPT_FOR)
