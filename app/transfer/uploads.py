"""A file from its upload to its report. A small one is imported at once, and a large one by a worker."""

import logging
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any

from psycopg.types.json import Jsonb

from app.actors import Caller
from app.arguments import UNSTORABLE
from app.ids import new_id
from app.refusals import Code, Refusal, invalid, not_found
from app.replies import Reply
from app.rules.change import change, reading
from app.store.outbox import Job, chore, handles
from app.store.sql import database, transaction
from app.store.tables.transfer import Upload
from app.store.transactions import Change, Reading
from app.transfer.importing import authorize, import_file
from app.transfer.indexing import index_tasks
from app.transfer.limits import MAX_FILE_BYTES, MEGABYTE, too_large
from app.transfer.options import Options

KEPT_FOR = timedelta(days=1)
MAX_FILES_KEPT = 5
_LARGE_LINES = 3000
_SHOWN = "id, name, state, percent, options, result, is_large, file IS NOT NULL AS has_file"
_ATTEMPTS = 2
_FAULT = (Code.UNAVAILABLE, "The import failed, and changed nothing.", "Try again; the server's log says why.")
log = logging.getLogger(__name__)


def start(caller: Caller, data: bytes, options: Options, name: str | None = None) -> Upload:
    """A file with a `name` is kept until it is imported, so that it can be tried `again`."""
    if len(data) > MAX_FILE_BYTES:
        raise too_large()
    # A zip's size says little of what is in it.
    is_large = len(data) > (MEGABYTE // 10 if data.startswith(b"PK") else MEGABYTE) or data.count(b"\n") > _LARGE_LINES
    upload_id = new_id("import")
    with reading(caller) as r:
        authorize(r.actor)
        _make_room(r)
    with transaction() as sql:  # Storing a file is slow, so it takes no lock.
        owner = {"workspace_id": caller.workspace_id, "actor_id": caller.actor_id}
        sql.insert(Upload, id=upload_id, **owner, name=name, file=data, is_large=is_large, options={}, state="new")
    return again(caller, upload_id, options)


def again(caller: Caller, upload_id: str, options: Options) -> Upload:
    with change(caller) as c:
        authorize(c.actor)
        upload = find(c, upload_id)
        if upload.state in ("waiting", "imported"):  # A second press of the button.
            return upload
        if not upload.has_file:
            raise not_found("id", "That file is no longer kept.", "Upload it again.")
        c.update(Upload, upload, state="waiting", percent=0, options=options.model_dump(by_alias=True), result=None)
        # A small file gets its job too, in case this server stops before it is done.
        c.send("import", run_at=c.after(0 if upload.is_large else 60), lane=f"import:{c.workspace.id}", id=upload.id)
    if not upload.is_large:
        with suppress(Refusal):  # Written, but too busy to index: its job finishes that.
            _carry_out(upload_id, caller)
    with reading(caller) as r:
        return find(r, upload_id)


def find(r: Reading, upload_id: str) -> Upload:
    """Only the one who uploaded a file sees it."""
    mine = "id = %(id)s AND workspace_id = %(ws)s AND actor_id = %(actor)s"
    upload: Upload | None = r.one(f"SELECT {_SHOWN} FROM uploads WHERE {mine}", id=upload_id.replace("\x00", ""))
    if upload is None:
        raise not_found("id", "There is no such import.", "An import is kept for a day. Upload the file again.")
    return upload


def outcome(upload: Upload) -> Reply:
    """Its report or its progress; its refusal is raised."""
    result = {name: value for name, value in (upload.result or {}).items() if name != "ok"}
    if upload.state == "refused":
        raise Refusal(Code(result.pop("code")), result.pop("message"), result.pop("hint"), **result)
    return {"id": upload.id, "state": upload.state} | (
        {"percent": upload.percent} if upload.state == "waiting" else result
    )


@handles("import", retry_seconds=(5, 30, 300), own_process=True)
def _work(job: Job) -> None:
    _carry_out(job.payload["id"], Caller(job.workspace_id), given_up=job.attempts > _ATTEMPTS)


def _carry_out(upload_id: str, caller: Caller, *, given_up: bool = False) -> None:
    """Safe to repeat after a crash at any point. `given_up` is for a file whose process died every time."""
    waiting = "SELECT {} FROM uploads WHERE id = %(id)s AND state = 'waiting'"
    with database() as sql:
        upload = sql.one(waiting.format("*"), id=upload_id)
    if upload and upload.written is None:
        try:
            if given_up:
                raise Refusal(*_FAULT)
            options = Options.parse(upload.options)
            importer = replace(caller, actor_id=upload.actor_id)
            report = import_file(importer, upload.file, options, partial(_advance, upload), partial(_record, upload))
            if options.dry_run:
                _finish(upload, "previewed", report)
        except Exception as error:
            if not isinstance(error, Refusal):
                log.exception("Import %s failed.", upload_id)
            _finish(upload, "refused", (error if isinstance(error, Refusal) else Refusal(*_FAULT)).reply())
    with database() as sql:
        done = sql.one(waiting.format("written, result"), id=upload_id)
    if upload and done and done.written:
        index_tasks(caller.workspace_id, done.written["tasks"], lambda part: _advance(upload, 65 + int(35 * part)))
        _finish(upload, "imported", done.result)


def _advance(upload: Upload, percent: int) -> None:
    if upload.is_large:
        with database() as sql:
            sql.run("UPDATE uploads SET percent = %(percent)s WHERE id = %(id)s", {"percent": percent, "id": upload.id})


def _storable(value: Any) -> Any:
    """Reports and refusals quote the file, which may hold what Postgres cannot."""
    if isinstance(value, dict):
        return {_storable(name): _storable(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_storable(each) for each in value]
    return UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _record(upload: Upload, c: Change, report: Reply, numbers: list[int]) -> None:
    c.do(
        """UPDATE uploads SET result = %(result)s, written = %(written)s, file = NULL
           WHERE id = %(id)s AND written IS NULL""",
        id=upload.id,
        result=Jsonb(_storable(report)),
        written=Jsonb({"tasks": numbers}),
    )


def _finish(upload: Upload, state: str, result: Reply) -> None:
    """The first outcome stands, and one that was written is never called refused."""
    with transaction() as sql:
        finished = sql.one(
            """UPDATE uploads SET state = %(state)s, percent = 100, result = %(result)s,
                   file = CASE WHEN name IS NOT NULL THEN file END
               WHERE id = %(id)s AND state = 'waiting' AND (written IS NULL OR %(state)s = 'imported') RETURNING id""",
            id=upload.id,
            state=state,
            result=Jsonb(_storable(result)),
        )
        if finished and not upload.is_large:
            sql.do("DELETE FROM outbox WHERE kind = 'import' AND payload ->> 'id' = %(id)s", id=upload.id)


def _make_room(r: Reading) -> None:
    kept = r.all(
        "SELECT id, state FROM uploads WHERE workspace_id = %(ws)s AND file IS NOT NULL ORDER BY created_at DESC"
    )
    if sum(upload.state == "waiting" for upload in kept) >= MAX_FILES_KEPT:
        raise invalid("file", f"{MAX_FILES_KEPT} imports are waiting already.", "Check that a worker is running.")
    if oldest := [upload.id for upload in kept[MAX_FILES_KEPT - 1 :]]:
        r.run("DELETE FROM uploads WHERE id = ANY(%(ids)s) AND state <> 'waiting'", {"ids": oldest})


@chore
def forget_old_uploads() -> None:
    with database() as sql:
        sql.run("DELETE FROM uploads WHERE created_at < dibs_now() - %(age)s", {"age": KEPT_FOR})
