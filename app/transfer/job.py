"""Carrying out an upload's import, and keeping its progress and result."""

import logging
from dataclasses import dataclass, replace
from functools import partial

from psycopg.types.json import Jsonb

from app.core.actors import Caller
from app.core.raw_arguments import UNSTORABLE
from app.core.refusals import Code, Refusal
from app.core.replies import Reply
from app.db import idempotency
from app.db.outbox import Job, handles
from app.db.sql import database, transaction
from app.db.tables.base import Json
from app.db.tables.transfer import Upload
from app.db.transactions import Change
from app.transfer.importing import import_file
from app.transfer.indexing import index_tasks
from app.transfer.options import Options

_ATTEMPTS = 2
_FAULT = (Code.UNAVAILABLE, "The import failed, and changed nothing.", "Try again; the server's log says why.")
log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Written:
    written: Json | None
    result: Json


@handles("import", retry_seconds=(5, 30, 300), own_process=True)
def _work(job: Job) -> None:
    carry_out(job.payload["id"], Caller(job.workspace_id), given_up=job.attempts > _ATTEMPTS)


def carry_out(upload_id: str, caller: Caller, *, given_up: bool = False) -> None:
    """Safe to repeat after a crash at any point. `given_up` is for a file whose process died every time."""
    waiting = "SELECT {} FROM uploads WHERE id = %(id)s AND state = 'waiting'"
    with database() as sql:
        upload = sql.one(Upload, waiting.format("*"), id=upload_id)
    if upload and upload.written is None:
        try:
            if given_up:
                raise Refusal(*_FAULT)
            options = Options.parse(upload.options)
            importer = replace(caller, actor_id=upload.actor_id)
            report = import_file(
                importer, upload.file or b"", options, partial(_advance, upload), partial(_record, upload)
            )
            if options.dry_run:
                _finish(upload, "previewed", report)
        except Exception as error:
            if not isinstance(error, Refusal):
                log.exception("Import %s failed.", upload_id)
            _finish(upload, "refused", (error if isinstance(error, Refusal) else Refusal(*_FAULT)).reply())
    with database() as sql:
        done = sql.one(_Written, waiting.format("written, result"), id=upload_id)
    if upload and done and done.written:
        index_tasks(caller.workspace_id, done.written["tasks"], lambda part: _advance(upload, 65 + int(35 * part)))
        _finish(upload, "imported", done.result)


def _advance(upload: Upload, percent: int) -> None:
    if upload.is_large:
        with database() as sql:
            sql.run("UPDATE uploads SET percent = %(percent)s WHERE id = %(id)s", percent=percent, id=upload.id)


def _storable(value: object) -> object:
    """Reports and refusals quote the file, which may hold what Postgres cannot."""
    if isinstance(value, dict):
        return {_storable(name): _storable(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_storable(each) for each in value]
    return UNSTORABLE.sub("\ufffd", value) if isinstance(value, str) else value


def _record(upload: Upload, c: Change, report: Reply, numbers: list[int]) -> None:
    c.defer(
        """UPDATE uploads SET result = %(result)s, written = %(written)s, file = NULL
           WHERE id = %(id)s AND written IS NULL""",
        id=upload.id,
        result=Jsonb(_storable(report)),
        written=Jsonb({"tasks": numbers}),
    )


def _finish(upload: Upload, state: str, result: Reply) -> None:
    """The first outcome is final, and an import that was written is never reported as refused."""
    with transaction() as sql:
        finished = sql.exists(
            """UPDATE uploads SET state = %(state)s, percent = 100, result = %(result)s,
                   file = CASE WHEN name IS NOT NULL THEN file END
               WHERE id = %(id)s AND state = 'waiting' AND (written IS NULL OR %(state)s = 'imported') RETURNING id""",
            id=upload.id,
            state=state,
            result=Jsonb(_storable(result)),
        )
        if finished and state == "refused" and (key := upload.options.get("idempotencyKey")):
            idempotency.forget(sql, upload.actor_id, key)
        if finished and not upload.is_large:
            sql.defer("DELETE FROM outbox WHERE kind = 'import' AND payload ->> 'id' = %(id)s", id=upload.id)
