"""People's own time on a task."""

from pydantic import Field

from app.claims.rules.fencing import refuse_trashed
from app.core.actors import Scope
from app.core.arguments import Name, Reference, TaskId, WriteArgs
from app.core.catalogue import operation
from app.core.days import Day
from app.core.ids import new_id, task_id
from app.core.paging import RankedPageArgs
from app.core.refusals import forbidden, invalid, not_found
from app.core.replies import Reply, lean
from app.db.events import EventType
from app.db.tables.time_logs import TimeLog
from app.db.transactions import Change, Reading
from app.tasks.rules.loading import load_task

_OF_TASK = "FROM time_logs WHERE task = %(task)s AND workspace_id = %(ws)s"


class LogTime(WriteArgs):
    id: TaskId
    minutes: int = Field(ge=1, le=1440)
    day: Day | None = None
    """Default: today, in the workspace's time zone."""
    note: Reference | None = None


class ListTimeLogs(RankedPageArgs):
    id: TaskId


class DeleteTimeLog(WriteArgs):
    time_log_id: Name


@operation(Scope.PERSON, "POST /tasks/{id}/time", tool=False)
def log_time(c: Change, args: LogTime) -> Reply:
    """Record time that you spent on a task. Like a comment, it needs no lease."""
    task = load_task(c, args.id)
    refuse_trashed(task)
    if args.day and (args.day - c.today).days > 1:  # A person far to the east is already in tomorrow.
        raise invalid("day", "That day has not come yet.", "Give today or an earlier day.")
    log = c.insert(
        TimeLog,
        id=new_id("tl"),
        workspace_id=c.workspace.id,
        task=task.number,
        author_id=c.actor.self_id,
        author=c.actor.name,
        minutes=args.minutes,
        day=args.day or c.today,
        note=args.note,
        created_at=c.now,
    )
    c.event(EventType.TIME_LOGGED, task.number, timeLogId=log.id, minutes=log.minutes, note=log.note)
    return {"id": task_id(task.number), "timeLog": _show(log)}


@operation(Scope.READ, "GET /tasks/{id}/time", tool=False)
def list_time_logs(r: Reading, args: ListTimeLogs) -> Reply:
    """The time that people have logged on a task, latest first."""
    load_task(r, args.id)
    logs = r.all(
        TimeLog,
        f"SELECT * {_OF_TASK} ORDER BY day DESC, created_at DESC, id OFFSET %(start)s LIMIT %(limit)s",
        task=args.id,
        start=args.offset,
        limit=args.limit + 1,
    )
    reply = args.page("timeLogs", logs, _show)
    return reply | {"totalMinutes": r.count(f"SELECT coalesce(sum(minutes), 0) {_OF_TASK}", task=args.id)}


@operation(Scope.PERSON, "DELETE /time/{timeLogId}", tool=False, destructive=True)
def delete_time_log(c: Change, args: DeleteTimeLog) -> Reply:
    """Take back time that you logged. An owner may take back anyone's."""
    log = c.one(TimeLog, "SELECT * FROM time_logs WHERE id = %(id)s AND workspace_id = %(ws)s", id=args.time_log_id)
    if log is None:
        raise not_found("timeLogId", "There is no such time log.", "Find its id with list_time_logs.")
    if log.author_id != c.actor.self_id and c.actor.scope is not Scope.OWNER:
        raise forbidden(f"{log.author} logged that time.", "Ask them, or an owner.")
    c.defer("DELETE FROM time_logs WHERE id = %(id)s", id=log.id)
    c.event(EventType.TIME_REMOVED, log.task, timeLogId=log.id, minutes=log.minutes, of=log.author)
    return {"id": task_id(log.task), "timeLogId": log.id}


def _show(log: TimeLog) -> Reply:
    return lean(id=log.id, by=log.author, byId=log.author_id, minutes=log.minutes, day=log.day, note=log.note)
