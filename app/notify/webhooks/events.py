"""What webhooks can be told of, and a delivery for each that asked."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from app.core.ids import new_id, task_id
from app.core.replies import Reply, clip, fitted, iso, lean
from app.core.settings import settings
from app.core.workspace_paths import workspace_path
from app.db import outbox, signals
from app.db.events import EventType
from app.db.outbox import Job, handles
from app.db.sql import Sql, Transaction, transaction
from app.db.tables.history import Event
from app.db.tables.notifications import Delivery, Webhook
from app.notify.merging import Queued

NOTICES = {
    "inbox.question": "An agent asks a question",
    "inbox.review": "A receipt needs review",
    "inbox.stuck": "A task is stuck",
    "inbox.alert": "A runner, a budget or the trunk needs attention",
    "inbox.returned": "A snoozed item returns",
    "run.expired": "A run expires",
}
ALL_HISTORY = "history.*"
HISTORY = [f"history.{each}" for each in EventType]
TEST = "webhook.test"
_CHANGES_AT_ONCE = 200
_MAX_DATA = 16_000
_WORDS = ("question", "answer", "outcome", "note", "body", "reason", "message")


@dataclass(frozen=True, slots=True)
class _Line:
    event: Event
    title: str | None
    now: datetime


@handles("events")
def queue_history(job: Job) -> None:
    jobs: list[str] = []
    with transaction() as sql:
        if not job.finish(sql):
            return
        behind = sql.all(
            Queued,
            """DELETE FROM outbox WHERE id IN (
                   SELECT id FROM outbox WHERE lane = %(lane)s ORDER BY run_at LIMIT %(most)s) RETURNING id, payload""",
            lane=job.lane,
            most=_CHANGES_AT_ONCE,
        )
        spans = [job.payload, *(row.payload for row in behind)]
        numbers = [seq for span in spans for seq in range(span["first"], span["last"] + 1)]
        hooks = active_webhooks(sql, job.workspace_id)
        lines = sql.all(
            _Line,
            """SELECT e.*, t.title, (SELECT dibs_now()) AS now FROM events e
               LEFT JOIN tasks t ON (t.workspace_id, t.number) = (e.workspace_id, e.task)
               WHERE e.workspace_id = %(id)s AND e.seq = ANY(%(numbers)s) ORDER BY e.seq""",
            id=job.workspace_id,
            numbers=numbers,
        )
        for hook in hooks:
            wanted = [line for line in lines if _wants(hook, line.event)]
            queued = [
                queue(
                    sql,
                    hook,
                    f"history.{line.event.type}",
                    line.event.at,
                    _of_history(line),
                    line.now + timedelta(microseconds=n),
                )
                for n, line in enumerate(wanted)
            ]
            jobs += [job_id for _, job_id in queued[:1]]  # A worker runs the rest of the lane after this row.
    signals.announce(None, jobs=jobs)


def queue(
    sql: Transaction,
    hook: Webhook,
    kind: str,
    at: datetime,
    data: Reply,
    now: datetime,
    send_at: datetime | None = None,
) -> tuple[str, str]:
    """The ids of the delivery and of its outbox row."""
    data = fitted({**data, "workspaceId": hook.workspace_id}, _MAX_DATA)[0]
    delivery = sql.insert(
        Delivery,
        id=new_id("msg"),
        webhook_id=hook.id,
        event={"type": kind, "timestamp": iso(at), "data": data},
        created_at=now,
        state="pending",
        attempts=0,
    )
    # Someone is waiting on a test, so it does not queue behind a backlog.
    lane = None if kind == TEST else hook.id
    payload = {"delivery": delivery.id}
    return delivery.id, outbox.add(
        sql, "webhook", payload, workspace_id=hook.workspace_id, run_at=send_at or now, lane=lane
    )


def active_webhooks(sql: Sql, workspace_id: int) -> list[Webhook]:
    return sql.all(
        Webhook, "SELECT * FROM webhooks WHERE workspace_id = %(id)s AND paused IS NULL FOR KEY SHARE", id=workspace_id
    )


def _wants(hook: Webhook, event: Event) -> bool:
    return event.at >= hook.created_at and bool({ALL_HISTORY, f"history.{event.type}"} & {*hook.events})


def _of_history(line: _Line) -> Reply:
    event = line.event
    data, task = event.data or {}, event.task and task_id(event.task)
    what = event.type.replace("_", " ").capitalize()
    words = next((data[name] for name in _WORDS if isinstance(data.get(name), str)), None)
    return {**data} | lean(
        headline=clip(f"{what}: {task} {line.title or ''}".strip() if task else what, 120),
        text=clip(f"{event.actor}: {words}" if words else f"By {event.actor}.", 500),
        url=settings().base_url + workspace_path(event.workspace_id, f"/tasks/{task}" if task else "/board"),
        taskId=task,
        taskTitle=line.title,
        actor=event.actor,
        seq=event.seq,
    )
