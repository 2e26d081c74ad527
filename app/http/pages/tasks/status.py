"""A task's status in words: who has it, and what it is waiting for."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from app.claims.rules.leases import is_quiet
from app.core.ids import task_id
from app.db.enums import Ending, FollowUp, ItemKind, State
from app.db.tables.patches import Patch
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.http.pages.board.card_rows import CardRow
from app.http.pages.schedules.plain_choices import in_words
from app.http.pages.schedules.wording import local_time
from app.http.pages.tasks.status_rows import (
    BLOCKERS,
    BLOCKING_ANCESTORS,
    LATEST_RUNS,
    LIVE_RUNS,
    NAMED_SUBTASKS,
    NOT_MERGED,
    OPEN_ITEMS,
    PULL_REQUESTS,
    RESOURCES,
    SUBTASKS_IN_BACKLOG,
    Ancestor,
    Blocker,
    Holder,
    LatestRun,
    OpenItem,
    Subtask,
    Unmerged,
)
from app.http.pages.widgets import plural
from app.landing.rules.line import PLACES, Place, is_paused, what_it_waits_for
from app.landing.rules.pull_requests import what_pull_request_waits_for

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


def statuses(r: Reading, tasks: Sequence[CardRow | Task]) -> dict[int, Status]:
    """For those tasks that have anything to say. It takes one round trip at most, however many there are."""

    def about(row_type: type[T], statement: str, these: list[int] | list[str]) -> Callable[[], list[T]]:
        return r.ahead(row_type, statement, these=these) if these else list

    tasks = [task for task in tasks if not task.trashed_at]
    latest = about(LatestRun, LATEST_RUNS, [t.number for t in tasks if t.fencing])
    live = about(Run, LIVE_RUNS, [t.run_id for t in tasks if t.run_id])
    waiting = about(OpenItem, OPEN_ITEMS, [t.number for t in tasks if t.state in (State.WAITING, State.REVIEW)])
    blockers = about(Blocker, BLOCKERS, [t.number for t in tasks if t.blockers and not t.finished_at])
    holders = about(Holder, RESOURCES, [t.number for t in tasks if t.resource_keys and t.state == State.TODO])
    held_up = [t for t in tasks if t.blocked_by_ancestor and not t.finished_at]
    ancestors = about(Ancestor, BLOCKING_ANCESTORS, list({t.parent for t in held_up if t.parent}))
    parents = [t for t in tasks if t.open_subtasks and t.state == State.TODO and not t.is_postponed]
    unready = about(Subtask, SUBTASKS_IN_BACKLOG, [t.number for t in parents])
    in_line = about(Place, PLACES, [t.number for t in tasks if t.state == State.LANDING])
    unmerged = about(Unmerged, NOT_MERGED, [t.number for t in tasks if t.state == State.DONE and t.fencing])
    on_github = about(Patch, PULL_REQUESTS, [t.number for t in tasks if t.fencing])

    runs, leases = {run.task: run for run in latest()}, {run.task: run for run in live()}
    items = {item.task: item for item in waiting()}
    obstacles: defaultdict[int, list[str]] = defaultdict(list)
    for blocker in blockers():
        obstacles[blocker.task].append(task_id(blocker.number) + blocker.fate)
    causes: dict[int | None, Ancestor] = {ancestor.task: ancestor for ancestor in ancestors()}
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
        proposal = found[patch.task]
        not_merged = Status("Not merged", "warn", "Its code is not on the trunk.")
        found[patch.task] = replace(proposal, word="Not merged · Next step", tone="warn") if proposal else not_merged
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


def _held_up_by(r: Reading, ancestor: Ancestor) -> str:
    who = f"its {'parent' if ancestor.number == ancestor.task else 'ancestor'} {task_id(ancestor.number)}"
    if ancestor.trashed_at or ancestor.state == State.DROPPED:
        return who + ancestor.fate
    if ancestor.starts_at:
        return f"{who}, which starts after {local_time(r, ancestor.starts_at)}"
    return f"{who}, which waits for {', '.join(map(task_id, ancestor.waits_for))}"


def _waiting_for_subtasks(count: int, in_backlog: list[str]) -> Status:
    why = f"It waits for {plural(count, 'subtask')}."
    if in_backlog:
        more = " and more" if in_backlog[NAMED_SUBTASKS:] else ""
        why += f" Still in Backlog: {', '.join(in_backlog[:NAMED_SUBTASKS])}{more}."
    return Status("Held back", "warn" if in_backlog else "neutral", why)


def _status(
    r: Reading,
    task: CardRow | Task,
    run: LatestRun | None,
    lease: Run | None,
    item: OpenItem | None,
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
