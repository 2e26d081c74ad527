"""Storing a run's log. Its first and last megabyte are kept, for 30 days."""

from datetime import timedelta

from psycopg.types.json import Jsonb
from pydantic import Field

from app.change import reading
from app.core.actors import Caller, Scope
from app.core.arguments import Name
from app.core.catalogue import operation
from app.core.refusals import invalid
from app.core.replies import Reply
from app.db.outbox import chore
from app.db.sql import Database, database
from app.db.tables.runs import Run
from app.db.transactions import Change, Reading
from app.logs.delivered import as_stored
from app.logs.entries import LogEntry, last_line
from app.patches.senders import run_of_runner
from app.runners.keys import AsRunner, runner_of

KEPT_BYTES = 1024 * 1024
"""At each end."""
KEPT_FOR = timedelta(days=30)
MAX_PART_BYTES = 256 * 1024

_APPEND = f"""
    WITH log AS (
        INSERT INTO run_logs AS l (run_id, workspace_id, task, last_part, size, last_line, updated_at, finished)
        SELECT id, workspace_id, task, %(part)s, %(skipped)s::bigint + %(size)s::bigint, %(line)s, dibs_now(), %(last)s
        FROM runs WHERE id = %(run)s
        ON CONFLICT (run_id) DO UPDATE SET last_part = excluded.last_part, size = l.size + excluded.size,
            last_line = coalesce(excluded.last_line, l.last_line), updated_at = excluded.updated_at,
            finished = excluded.finished
        WHERE l.last_part < excluded.last_part AND NOT l.finished
        RETURNING *
    ), middle AS (
        DELETE FROM log_parts WHERE run_id = %(run)s AND starts_at >= {KEPT_BYTES}
            AND ends_at > {KEPT_BYTES} AND ends_at <= (SELECT size - {KEPT_BYTES} FROM log)
    )
    INSERT INTO log_parts (run_id, starts_at, ends_at, workspace_id, task, entries)
    SELECT run_id, size - %(size)s::bigint, size, workspace_id, task, %(entries)s FROM log WHERE %(size)s::bigint > 0"""


class AppendLog(AsRunner):
    run_id: Name
    part: int = Field(ge=1, le=2**31 - 1)
    """Counts up from 1. A part whose number is not new is ignored."""
    entries: list[LogEntry] = Field([], max_length=2000)
    skipped: int = Field(0, ge=0, le=10**12)
    """How many bytes were left out just before these entries."""
    last: bool = False
    """Nothing will follow."""


def _append_without_lock(caller: Caller, args: AppendLog) -> Reply | None:
    if args.idempotency_key:
        return None
    with reading(caller) as r:
        r.actor.require(Scope.WRITE, "append_log")
        run = _run_of(r, args)
    with database() as sql:
        return _append(sql, run, args)


@operation(Scope.WRITE, "POST /runs/log", tool=False, shortcut=_append_without_lock)
def append_log(c: Change, args: AppendLog) -> Reply:
    """Add to the log of a run that this runner prepared."""
    return _append(c, _run_of(c, args), args)


def _run_of(r: Reading, args: AppendLog) -> Run:
    return run_of_runner(r, runner_of(r, args.runner_key), args.run_id)


def _append(sql: Database, run: Run, args: AppendLog) -> Reply:
    entries = as_stored(sql, run, args.entries)
    if (size := sum(entry.size for entry in entries)) > MAX_PART_BYTES:
        raise invalid("entries", "A part of a log may hold 256 KB.", "Send the entries in several parts.")
    sql.run(
        _APPEND,
        run=run.id,
        part=args.part,
        skipped=args.skipped,
        size=size,
        line=last_line(entries),
        last=args.last,
        entries=Jsonb([entry.model_dump(exclude_defaults=True) for entry in entries]),
    )
    return {"part": args.part}


@chore
def delete_old_logs() -> None:
    with database() as sql:
        sql.run("DELETE FROM run_logs WHERE updated_at < dibs_now() - %(after)s", after=KEPT_FOR)
