"""People's objections to a task's work since they last accepted it. They are read from history."""

from dataclasses import dataclass, field
from datetime import datetime

from app.core.replies import Reply
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.inbox.rules.authors import AuthorKind, kind_of
from app.inbox.rules.news import LAST_ACCEPTANCE, unread_comments

# A run is also force-released when its connection is removed, which says nothing about the work and has no `stop`.
# A person's move is a `stop` when it takes a held task to Backlog, and `sentBack` when it takes one out of review.
_AGAINST_TASK = f"""events e WHERE task = %(task)s AND workspace_id = %(ws)s AND seq > {LAST_ACCEPTANCE}
    AND (type = 'rework' OR type IN ('force_released', 'moved') AND data ?| '{{stop,sentBack}}')"""
_OBJECTIONS = f"""SELECT coalesce(data ? 'stop', false) AS is_stop, actor, at, data->>'reason' AS reason,
        coalesce(data->>'runId', data->>'endedRun') AS run_id,
        coalesce({kind_of("e.actor_id")}, 'imported') AS actor_kind
    FROM {_AGAINST_TASK} ORDER BY seq"""
# As a condition on `tasks t`.
HAS_OBJECTION = f"(t.fencing > 0 AND EXISTS (SELECT FROM {_AGAINST_TASK.replace('%(task)s', 't.number')}))"


@dataclass(frozen=True, slots=True)
class _Objection:
    is_stop: bool
    actor: str
    actor_kind: AuthorKind
    at: datetime
    reason: str | None
    run_id: str | None


@dataclass(frozen=True, slots=True)
class Objections:
    """They last until acceptance, or an agent could shake one off by releasing the task and starting it again."""

    sent_back: bool = False
    stops: list[Reply] = field(default_factory=list)
    """Each time that a person ended a run, and why."""


def objections(r: Reading, task: Task, *, ended_runs: int) -> Objections:
    if not (ended_runs or task.rework_note):
        return Objections()
    found = r.all(_Objection, _OBJECTIONS, task=task.number)
    stops = [
        {"by": each.actor, "byKind": each.actor_kind, "reason": each.reason, "runId": each.run_id, "at": each.at}
        for each in found
        if each.is_stop
    ]
    return Objections(len(stops) < len(found), stops)


def would_bypass_person(r: Reading, task: Task) -> bool:
    """Whether finishing the task now would pass over a person's objection, or a comment that its run has not read."""
    against = objections(r, task, ended_runs=task.fencing - bool(task.run_id))
    if against.sent_back or against.stops:
        return True
    run = r.one(Run, "SELECT * FROM runs WHERE id = %(id)s AND has_news", id=task.run_id) if task.run_id else None
    return bool(run and unread_comments(r, run, 1))


def with_note(task: Task, note: str | None) -> str | None:
    """The task's notes with one more. They add up, oldest first, until the task is accepted."""
    return "\n\n".join(filter(None, (task.rework_note, note))) or None
