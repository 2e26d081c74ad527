"""Why a task cannot be started. The pick, the refusal and the counts all derive from this one list."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cache

from app.core.ids import task_id
from app.core.replies import COUNT_CAP, Reply, capped, lean
from app.db.enums import State
from app.db.pipeline import PLAN_AFRESH
from app.db.tables.tasks import LABELLED, ON_BOARD, QUEUE_OF, QUEUE_ORDER, Task
from app.db.transactions import Reading
from app.inbox.rules.cap import REVIEW_FORESEEN
from app.tasks.rules.ancestors import blocking_ancestors, is_abandoned
from app.tasks.rules.loading import HAS_CONTEXT, TASK_COLUMNS, require_found
from app.tasks.rules.placing import AWAITING
from app.tasks.rules.resources import HOLDERS


class Unready(StrEnum):
    HELD = "held"
    WAITING = "waitingOnPeople"
    CLOSED = "closed"
    TEMPLATE = "repeating"
    POSTPONED = "startsLater"
    ASSIGNED = "assignedToOthers"
    INBOX_FULL = "inboxFull"
    BLOCKED = "blocked"
    RESOURCE = "resourceHeld"
    BACKLOG = "inBacklog"
    SUBTASKS = "openSubtasks"
    OFFERED = "offeredToAnother"


_AWAITING = f"t.state IN {AWAITING}"
# In order: the first that holds is the reason.
_ALWAYS = (
    (Unready.HELD, "t.run_id IS NOT NULL"),
    (Unready.CLOSED, "coalesce(t.finished_at, t.trashed_at, t.archived_at) IS NOT NULL"),
    (Unready.WAITING, _AWAITING),
    (Unready.TEMPLATE, "t.repeat IS NOT NULL"),
    (Unready.POSTPONED, "t.is_postponed"),
    (Unready.ASSIGNED, "t.assignee_id <> ALL(%(may_take)s)"),
    (Unready.INBOX_FULL, f"t.approved_step IS NULL AND (%(full)s OR NOT %(room)s AND {REVIEW_FORESEEN})"),
    (Unready.BLOCKED, "t.blockers > 0 OR t.blocked_by_ancestor"),
    (Unready.RESOURCE, f"t.resource_keys <> '{{}}' AND EXISTS ({HOLDERS})"),
)
# These keep a task from being handed out, but not from being asked for by id.
_UNASKED = (
    (Unready.BACKLOG, "t.state = 'backlog'"),
    (Unready.ASSIGNED, "t.state = 'doing'"),
    (Unready.SUBTASKS, "t.open_subtasks > 0"),
    (Unready.OFFERED, "t.offered_until > %(now)s AND t.follow_up_for <> %(actor)s"),
)


def _first(reasons: tuple[tuple[Unready, str], ...]) -> str:
    return f"CASE {' '.join(f'WHEN {holds} THEN {reason.value!r}' for reason, holds in reasons)} END"


_WHY_NOT_BY_ID = _first(_ALWAYS)
_WHY_NOT_NEXT = _first(_ALWAYS + _UNASKED)
_COLUMNS = f"{TASK_COLUMNS}, {REVIEW_FORESEEN} AS review_foreseen, {HAS_CONTEXT}"
_BY_ID = f"""SELECT {_COLUMNS}, {_WHY_NOT_BY_ID} AS unready FROM tasks t
    WHERE workspace_id = %(ws)s AND number = %(number)s"""
# An agent that waits for a label would otherwise read the whole queue at every change.
# The label index lists every match before it gives the first, so a common label is sought at the queue's head.
_ANY_QUEUED = f"""(EXISTS (SELECT FROM (
        SELECT labels, label_keys FROM tasks t WHERE t.workspace_id = (SELECT %(ws)s) AND t.queued
        ORDER BY {QUEUE_OF}, {", ".join(QUEUE_ORDER)} LIMIT 20) t WHERE {LABELLED})
    OR EXISTS (WITH m AS MATERIALIZED (SELECT FROM tasks t WHERE t.queued AND {LABELLED}) TABLE m))"""


@dataclass(frozen=True, slots=True)
class TaskFilter:
    """Which tasks a caller wants, and whether the Inbox has room for their reviews."""

    projects: tuple[str | None, ...] = ()
    """None stands for tasks of no project. Empty is the whole board."""
    labels: list[str] | None = None
    full: bool = False
    room: bool = True

    def params(self, r: Reading, *, by_id: bool = False) -> dict[str, object]:
        # A person's connections may start that person's tasks, but are never handed them.
        may_take = [r.actor.self_id, r.actor.member_id] if by_id else [r.actor.self_id]
        return {
            "may_take": may_take,
            "full": self.full,
            "room": self.room,
            "projects": [each for each in self.projects if each],
            "project": self.projects[0] if self.projects else None,
            "labels": self.labels,
        }

    def where(self) -> str:
        if not self.projects:
            place = "t.workspace_id = %(ws)s"
        elif None in self.projects:
            place = "t.workspace_id = %(ws)s AND (t.project_id IS NULL OR t.project_id = ANY(%(projects)s::text[]))"
        elif len(self.projects) == 1:
            place = "t.project_id = %(project)s"
        else:
            place = "t.project_id = ANY(%(projects)s::text[])"
        return f"{PLAN_AFRESH} {place} AND {LABELLED}" if self.labels else place

    def queues(self) -> tuple[tuple[str, str], ...]:
        """The same tasks as `where`, split so that each part has an index in queue order: (FROM item, condition).

        Values are hidden from the planner, so that it keeps that one plan.
        """
        whole_board = "t.workspace_id = (SELECT %(ws)s)"
        queues = [] if self.projects else [("", whole_board)]
        if any(self.projects):
            queues.append(("unnest((SELECT %(projects)s::text[])) projects(project),", "t.project_id = project"))
        if None in self.projects:
            queues.append(("", f"{whole_board} AND t.project_id IS NULL"))
        labelled = f" AND {_ANY_QUEUED} AND CASE WHEN {LABELLED} THEN true END" if self.labels else ""
        return tuple((source, where + labelled) for source, where in queues)


@dataclass
class _AskedFor:
    task: Task
    unready: Unready | None


def asked_for(r: Reading, number: int, wanted: TaskFilter) -> tuple[Task, Unready | None]:
    row = r.one(_AskedFor, _BY_ID, number=number, **wanted.params(r, by_id=True))
    return require_found(row.task if row else None, number), row.unready if row else None


def next_ready(r: Reading, wanted: TaskFilter, limit: int = 1) -> list[Task]:
    """Follow-ups first, then by priority, due date and board order."""
    return r.all(Task, _pick(wanted.queues(), wanted.full, limit), **wanted.params(r))


@cache
def _pick(queues: tuple[tuple[str, str], ...], full: bool, limit: int) -> str:
    # Only an approved step can start on a full Inbox, and those have an index of their own.
    source = "t.approved_until IS NOT NULL" if full else "t.queued"
    # As a boolean, the filter does not look so selective that Postgres would rather sort the whole queue.
    ready = f"{source} AND CASE WHEN {_WHY_NOT_NEXT} IS NULL THEN true END"
    best = f"ORDER BY {', '.join(QUEUE_ORDER)} LIMIT {limit:d}"
    # The best of the caller's own queue and of nobody's, so that what is assigned to others is never read.
    heads = " UNION ALL ".join(
        f"""SELECT t.* FROM {each} (VALUES (''), ((%(may_take)s::text[])[1])) queues(whose),
            LATERAL (SELECT number, follow_up, priority, due_at, position FROM tasks t
                WHERE {QUEUE_OF} = whose AND {where} AND {ready} {best}) t"""
        for each, where in queues
    )
    # Whole rows are read last: carrying them through the sort takes Postgres longer than finding them again.
    chosen = f"SELECT number FROM ({heads}) t {best}"
    found = f"number = ({chosen})" if limit == 1 else f"number = ANY(ARRAY({chosen})) {best}"
    return f"SELECT {_COLUMNS} FROM tasks t WHERE workspace_id = %(ws)s AND {found}"


def why_nothing(r: Reading, wanted: TaskFilter) -> dict[str, int | str]:
    """Counts of unfinished tasks by reason, from a bounded sample of each part of the board."""
    parts = ["t.queued", "t.state = 'todo' AND NOT t.queued", "t.state = 'doing'", _AWAITING]
    backlog = f"CASE WHEN t.repeat IS NULL THEN '{Unready.BACKLOG}' ELSE '{Unready.TEMPLATE}' END"
    sample = " UNION ALL ".join(
        f"(SELECT {reason} AS reason FROM tasks t WHERE {wanted.where()} AND {part} AND {ON_BOARD}"
        f" LIMIT {COUNT_CAP + 1})"
        for reason, part in [
            *((_WHY_NOT_NEXT, part) for part in parts),
            (backlog, "t.state = 'backlog'"),
        ]
    )
    counts = Counter(r.values(str, sample, **wanted.params(r)))
    return {reason: capped(count) for reason, count in sorted(counts.items())}


@dataclass
class _Blocker:
    number: int
    title: str
    state: State
    trashed_at: datetime | None
    not_before: datetime | None


def blockers(r: Reading, task: Task) -> list[Reply]:
    """What the task waits for: its own and its ancestors' dependencies, and any ancestor that holds it back."""
    above = blocking_ancestors(r, task.parent) if task.blocked_by_ancestor else []
    stopped = [each.number for each in above if is_abandoned(each) or each.is_postponed]
    rows = r.all(
        _Blocker,
        """SELECT number, title, state, trashed_at, CASE WHEN is_postponed THEN not_before END AS not_before FROM tasks
           WHERE workspace_id = %(ws)s AND number = ANY(%(numbers)s::int[] || %(stopped)s::int[])
             AND (state <> 'done' OR number = ANY(%(stopped)s::int[])) ORDER BY number""",
        numbers=[*task.depends_on, *(number for each in above if not is_abandoned(each) for number in each.depends_on)],
        stopped=stopped,
    )
    return [
        lean(id=task_id(b.number), title=b.title, state=b.state, trashedAt=b.trashed_at, notBefore=b.not_before)
        for b in rows
    ]
