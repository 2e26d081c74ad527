"""Reading a run's log. A place in it is a count of bytes from its start."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from pydantic import Field

from app.core.arguments import Args, Name, TaskId
from app.core.ids import task_id
from app.core.refusals import not_found
from app.core.replies import Reply
from app.db.enums import Ending
from app.db.tables.logs import LogPart, RunLog
from app.db.tables.runs import Run
from app.db.transactions import Reading
from app.tasks.rules.loading import load_task

# A runner that was killed never says that its log is finished.
_ABANDONED_AFTER = timedelta(seconds=30)
_PAGE_BYTES = 256 * 1024

_LATEST = """SELECT id FROM runs r JOIN run_logs l ON l.run_id = r.id
    WHERE r.task = %(task)s AND r.workspace_id = %(ws)s AND r.id = coalesce(%(run)s, r.id)
    ORDER BY fencing DESC LIMIT 1"""
_AFTER = f"""WITH later AS NOT MATERIALIZED (SELECT * FROM log_parts WHERE run_id = %(run)s AND ends_at > %(after)s)
    SELECT * FROM later WHERE ends_at <= (SELECT min(ends_at) FROM later) + {_PAGE_BYTES} ORDER BY ends_at"""
_BEFORE = """WITH earlier AS NOT MATERIALIZED (SELECT * FROM log_parts WHERE run_id = %(run)s AND ends_at <= %(end)s)
    SELECT * FROM earlier WHERE ends_at > (SELECT max(ends_at) FROM earlier) - %(bytes)s ORDER BY ends_at"""


class ReadLog(Args):
    id: TaskId
    run_id: Name | None = None
    """By default, the latest run that has a log."""
    after: int = Field(0, ge=0, le=2**62)
    """The `next` of the last reply."""


@dataclass(frozen=True, slots=True)
class Log:
    run: Run
    stored: RunLog
    is_live: bool
    """More may come."""


def find_log(r: Reading, task: int, run_id: str | None = None) -> Log | None:
    if (found := r.value(str, _LATEST, task=task, run=run_id)) is None:
        return None
    runs = r.ahead(Run, "SELECT * FROM runs WHERE id = %(id)s", id=found)
    stored = r.only(RunLog, "SELECT * FROM run_logs WHERE run_id = %(id)s", id=found)
    return Log(runs()[0], stored, _is_live(runs()[0], stored, r.now))


def _is_live(run: Run, stored: RunLog, now: datetime) -> bool:
    if stored.finished:
        return False
    is_being_checked = run.ending == Ending.COMPLETED and run.awaits_patch
    return not run.ended_at or is_being_checked or now - max(run.ended_at, stored.updated_at) < _ABANDONED_AFTER


def parts_before(r: Reading, log: Log, end: int, size: int) -> list[LogPart]:
    """About `size` bytes, up to the place `end`."""
    return r.all(LogPart, _BEFORE, run=log.run.id, end=end, bytes=size)


def read_log(r: Reading, args: ReadLog) -> Reply:
    task = load_task(r, args.id)
    if (log := find_log(r, task.number, args.run_id)) is None:
        hint = "A run has one if `dibs run` ran it, and keeps it for 30 days."
        if args.run_id:
            raise not_found("runId", f"{task_id(task.number)} has no log of that run.", hint)
        raise not_found("runId", f"{task_id(task.number)} has no log.", hint)
    entries: list[Reply] = []
    place = args.after
    for part in r.all(LogPart, _AFTER, run=log.run.id, after=place):
        if part.starts_at > place:
            entries.append({"kind": "gap", "bytes": part.starts_at - place})
        entries += part.entries
        place = part.ends_at
    return {"runId": log.run.id, "entries": entries, "next": place, "live": log.is_live}
