"""How a task stands, in words: who has it, and what it is waiting for."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import TypeVar

from app.claims.rules.leases import is_quiet
from app.core.ids import task_id
from app.db.enums import Ending, FollowUp, ItemKind, State
from app.db.tables.patches import UNMERGED, Patch
from app.db.tables.runs import Run
from app.db.tables.tasks import ON_BOARD, Task
from app.db.transactions import Reading
from app.http.pages.board.card_rows import CardRow
from app.http.pages.schedules.plain_choices import in_words
from app.http.pages.schedules.wording import local_time
from app.http.pages.widgets import plural
from app.landing.rules.line import PLACES, Place, is_paused, what_it_waits_for
from app.landing.rules.pull_requests import what_pull_request_waits_for
from app.tasks.rules.ancestors import ON_OWN_SUBTASK
from app.tasks.rules.resources import HOLDERS

_THESE = "FROM unnest(%(these)s::int[]) wanted_task(number), LATERAL ({}) found"
_TASK = "(SELECT * FROM tasks WHERE workspace_id = %(ws)s AND number = wanted_task.number LIMIT 1) t"
_LATEST_RUNS = "SELECT found.* " + _THESE.format(
    """SELECT id, task, holder, last_note, ending,
           CASE WHEN NOT next_step_approved THEN receipt->>'nextStep' END AS next_step
       FROM runs WHERE task = wanted_task.number AND workspace_id = %(ws)s ORDER BY fencing DESC LIMIT 1"""
)
_LIVE_RUNS = "SELECT * FROM runs WHERE id = ANY(%(these)s::text[])"
_OPEN_ITEMS = """
    SELECT id, task, kind, snoozed_until, coalesce(body->>'question', body->>'message') AS text FROM items
    WHERE workspace_id = %(ws)s AND settled_at IS NULL AND task = ANY(%(these)s::int[]) ORDER BY seq DESC
"""
_BLOCKERS = "SELECT found.* " + _THESE.format(
    """SELECT d.task, b.* FROM dependencies d, LATERAL (
           SELECT number, state, trashed_at, archived_at FROM tasks
           WHERE workspace_id = d.workspace_id AND number = d.depends_on LIMIT 1) b
       WHERE d.task = wanted_task.number AND d.workspace_id = %(ws)s AND b.state <> 'done' ORDER BY b.number"""
)
# For each of these parents, the task at or above it where the waiting begins.
_BLOCKING_ANCESTORS = "SELECT wanted_task.number AS task, found.* " + _THESE.format(
    f"""WITH RECURSIVE up AS (
            SELECT t.* FROM {_TASK}
            UNION ALL SELECT above.* FROM up, LATERAL (
                SELECT * FROM tasks WHERE workspace_id = %(ws)s AND number = up.parent LIMIT 1) above
            WHERE up.blocked_by_ancestor)
        SELECT number, state, trashed_at, archived_at, CASE WHEN is_postponed THEN not_before END AS starts_at, ARRAY(
            SELECT depends_on FROM dependencies d WHERE d.task = up.number AND d.workspace_id = %(ws)s
              AND (SELECT state <> 'done' FROM tasks WHERE workspace_id = %(ws)s AND number = d.depends_on)
              AND NOT {ON_OWN_SUBTASK} ORDER BY 1) AS waits_for
        FROM up WHERE NOT blocked_by_ancestor"""
)
_NAMED_SUBTASKS = 3
_SUBTASKS_IN_BACKLOG = "SELECT found.* " + _THESE.format(
    f"""SELECT parent AS task, number FROM tasks WHERE parent = wanted_task.number AND workspace_id = %(ws)s
        AND state || '' = 'backlog' AND {ON_BOARD} ORDER BY number LIMIT {_NAMED_SUBTASKS + 1}"""
)
_RESOURCES = "SELECT found.* " + _THESE.format(
    f"SELECT t.number AS task, x.* FROM {_TASK}, LATERAL ({HOLDERS}) x LIMIT 1"
)
_NOT_MERGED = f"SELECT task FROM patches WHERE workspace_id = %(ws)s AND task = ANY(%(these)s::int[]) AND {UNMERGED}"
_PULL_REQUESTS = f"""SELECT * FROM patches WHERE workspace_id = %(ws)s AND task = ANY(%(these)s::int[]) AND {UNMERGED}
                     AND land = 'pull-request'"""
_FOLLOW_UPS = {
    FollowUp.STEP: "Step approved",
    FollowUp.REWORK: "Sent back",
    FollowUp.ANSWER: "Answered",
    FollowUp.RETRY: "To be retried",
    FollowUp.CHECK: "Check failed",
    FollowUp.CONFLICT: "Conflict",
    FollowUp.PATCH: "Patch needed",
}
_WAITING_ON = {
    ItemKind.QUESTION: ("Waiting", "warn"),
    ItemKind.REVIEW: ("In review", "review"),
    ItemKind.STUCK: ("Stuck", "bad"),
}

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Status:
    word: str
    tone: str
    why: str | None = None
    holder: str | None = None
    lease: Run | None = None
    """The live run."""
    item: str | None = None
    """The Inbox item that it waits on."""
    proposed_by: str | None = None
    """The run whose next step, in `why`, a person may approve."""
    pull_request: Patch | None = None
    """The patch that has the task's pull request."""


@dataclass(frozen=True, slots=True)
class _LatestRun:
    id: str
    task: int
    holder: str
    last_note: str | None
    ending: Ending | None
    next_step: str | None


@dataclass(frozen=True, slots=True)
class _OpenItem:
    id: str
    task: int
    kind: ItemKind
    snoozed_until: datetime | None
    text: str | None


@dataclass(frozen=True, slots=True)
class _Blocker:
    task: int
    number: int
    state: State
    trashed_at: datetime | None
    archived_at: datetime | None

    @property
    def fate(self) -> str:
        if self.trashed_at:
            return " (in the trash)"
        return " (dropped)" if self.state == State.DROPPED else " (archived)" if self.archived_at else ""


@dataclass(frozen=True, slots=True)
class _Ancestor(_Blocker):
    waits_for: list[int]
    starts_at: datetime | None


@dataclass(frozen=True, slots=True)
class _Subtask:
    task: int
    number: int


@dataclass(frozen=True, slots=True)
class _Holder:
    task: int
    number: int
    resource: str


@dataclass(frozen=True, slots=True)
class _Unmerged:
    task: int


def statuses(r: Reading, tasks: Sequence[CardRow | Task]) -> dict[int, Status]:
    """For those tasks that have anything to say. It takes one round trip at most, however many there are."""

    def about(row_type: type[T], statement: str, these: list[int] | list[str]) -> Callable[[], list[T]]:
        return r.ahead(row_type, statement, these=these) if these else list

    tasks = [task for task in tasks if not task.trashed_at]
    latest = about(_LatestRun, _LATEST_RUNS, [t.number for t in tasks if t.fencing])
    live = about(Run, _LIVE_RUNS, [t.run_id for t in tasks if t.run_id])
    waiting = about(_OpenItem, _OPEN_ITEMS, [t.number for t in tasks if t.state in (State.WAITING, State.REVIEW)])
    blockers = about(_Blocker, _BLOCKERS, [t.number for t in tasks if t.blockers and not t.finished_at])
    holders = about(_Holder, _RESOURCES, [t.number for t in tasks if t.resource_keys and t.state == State.TODO])
    held_up = [t for t in tasks if t.blocked_by_ancestor and not t.finished_at]
    ancestors = about(_Ancestor, _BLOCKING_ANCESTORS, list({t.parent for t in held_up if t.parent}))
    parents = [t for t in tasks if t.open_subtasks and t.state == State.TODO and not t.is_postponed]
    unready = about(_Subtask, _SUBTASKS_IN_BACKLOG, [t.number for t in parents])
    in_line = about(Place, PLACES, [t.number for t in tasks if t.state == State.LANDING])
    unmerged = about(_Unmerged, _NOT_MERGED, [t.number for t in tasks if t.state == State.DONE and t.fencing])
    on_github = about(Patch, _PULL_REQUESTS, [t.number for t in tasks if t.fencing])

    runs, leases = {run.task: run for run in latest()}, {run.task: run for run in live()}
    items = {item.task: item for item in waiting()}
    obstacles: defaultdict[int, list[str]] = defaultdict(list)
    for blocker in blockers():
        obstacles[blocker.task].append(task_id(blocker.number) + blocker.fate)
    causes: dict[int | None, _Ancestor] = {ancestor.task: ancestor for ancestor in ancestors()}
    for task in held_up:
        if cause := causes.get(task.parent):
            obstacles[task.number].append(_held_up_by(r, cause))
    for held in holders():
        obstacles[held.task].append(f"{task_id(held.number)}, which holds {held.resource}")
    found = {
        t.number: _status(r, t, runs.get(t.number), leases.get(t.number), items.get(t.number), obstacles[t.number])
        for t in tasks
    }
    in_backlog: defaultdict[int, list[str]] = defaultdict(list)
    for subtask in unready():
        in_backlog[subtask.task].append(task_id(subtask.number))
    for task in parents:
        if not obstacles[task.number]:
            found[task.number] = _waiting_for_subtasks(task.open_subtasks, in_backlog[task.number])
    for place in (places := in_line()):
        why = f"{place.place} of {place.waiting} in line for {place.trunk}. {what_it_waits_for(r, place)}"
        found[place.task] = Status("Landing", "info", why)
    for patch in unmerged():
        found[patch.task] = found[patch.task] or Status("Not merged", "warn", "Its code is not on the trunk.")
    paused = {place.task for place in places if is_paused(r, place)}
    for offered in on_github():
        if status := found[offered.task]:
            # Pull requests do not wait for each other, so a place in line says less than this.
            is_waiting = (status.word == "Landing" and offered.task not in paused) or (
                status.word == "In review" and not status.why
            )
            said = (is_waiting and what_pull_request_waits_for(offered)) or status.why
            found[offered.task] = replace(status, why=said, pull_request=offered if offered.pull_request else None)
    return {number: status for number, status in found.items() if status}


def _held_up_by(r: Reading, ancestor: _Ancestor) -> str:
    who = f"its {'parent' if ancestor.number == ancestor.task else 'ancestor'} {task_id(ancestor.number)}"
    if ancestor.trashed_at or ancestor.state == State.DROPPED:
        return who + ancestor.fate
    if ancestor.starts_at:
        return f"{who}, which starts after {local_time(r, ancestor.starts_at)}"
    return f"{who}, which waits for {', '.join(map(task_id, ancestor.waits_for))}"


def _waiting_for_subtasks(count: int, in_backlog: list[str]) -> Status:
    why = f"It waits for {plural(count, 'subtask')}."
    if in_backlog:
        more = " and more" if in_backlog[_NAMED_SUBTASKS:] else ""
        why += f" Still in Backlog: {', '.join(in_backlog[:_NAMED_SUBTASKS])}{more}."
    return Status("Held back", "warn" if in_backlog else "neutral", why)


def _status(
    r: Reading,
    task: CardRow | Task,
    run: _LatestRun | None,
    lease: Run | None,
    item: _OpenItem | None,
    obstacles: list[str],
) -> Status | None:
    if item:
        word, tone = _WAITING_ON[item.kind]
        why = f"Put off until later. {item.text or ''}" if item.snoozed_until else item.text
        return Status(word, tone, why, run.holder if run else None, lease, item.id)
    if lease and is_quiet(lease, r.now):
        return Status("Quiet", "neutral", "Only hooks have kept it alive for a while.", lease.holder, lease)
    if lease:
        return Status("Working", "good", lease.last_note, lease.holder, lease)
    if task.state == State.VERIFYING:
        return Status("Verifying", "info", "Its checks are running.", run.holder if run else None)
    if task.repeat and task.next_copy_at:
        return Status("Repeats", "info", f"{in_words(task.repeat)}. Next on {local_time(r, task.next_copy_at)}.")
    if task.not_before and task.is_postponed and not task.finished_at:
        also = f" It also waits for {', '.join(obstacles)}." if obstacles else ""
        return Status("Scheduled", "info", f"Starts after {local_time(r, task.not_before)}.{also}")
    if obstacles:
        return Status("Blocked", "bad", "by " + ", ".join(obstacles))
    if task.follow_up:
        return Status(_FOLLOW_UPS[task.follow_up], "accent", task.approved_step or task.rework_note)
    if task.state == State.TODO and run and run.ending == Ending.EXPIRED:
        note = f" Last note: {run.last_note}" if run.last_note else ""
        return Status("Interrupted", "neutral", f"Its lease ran out.{note}")
    if task.state == State.DONE and run and run.next_step:
        return Status("Proposed next step", "accent", run.next_step, proposed_by=run.id)
    return None
