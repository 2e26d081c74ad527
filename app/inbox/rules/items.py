"""Opening and closing Inbox items."""

from enum import StrEnum, auto

from app.core.ids import new_id
from app.core.replies import lean
from app.db.enums import Ending, ItemKind, State, Verdict
from app.db.events import EventType
from app.db.tables.runs import Item, Run
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.tasks.rules.placing import NO_FOLLOW_UP, without_claimant
from app.tasks.rules.writing import change_task

REVIEW_MINUTES = 4
OTHER_MINUTES = 2


class Stuck(StrEnum):
    ATTEMPTS = auto()
    STEP_INTERRUPTED = auto()
    STEP_LAPSED = auto()
    RESTORED = auto()
    FAILED_CHECKS = auto()
    LANDING_STALLED = auto()
    PULL_REQUEST_CLOSED = auto()


_WHAT_HAPPENED = {
    Stuck.ATTEMPTS: "Three runs in a row ended with no receipt and no question.",
    Stuck.STEP_INTERRUPTED: "The run that had this approved step ended without a receipt. The step may have happened.",
    Stuck.STEP_LAPSED: "No agent started this approved step in time, so the approval has lapsed.",
    Stuck.RESTORED: "Dibs was restored from a backup made before this approved step. The step may have happened.",
    Stuck.FAILED_CHECKS: "Its code has failed its check, or conflicted with the trunk, three times.",
    Stuck.LANDING_STALLED: "It has waited 30 minutes to land, with no progress.",
    Stuck.PULL_REQUEST_CLOSED: "Its pull request was closed on GitHub, and is not merged into the trunk.",
}


def open_item(c: Change, task: Task, run: Run, kind: ItemKind, /, **body: object) -> str:
    """The cap never refuses an item: it only holds back new work."""
    item_id = new_id("i")
    c.insert(
        Item,
        id=item_id,
        workspace_id=task.workspace_id,
        task=task.number,
        seq=c.next_seq,
        run_id=run.id,
        kind=kind,
        body={"title": task.title} | lean(**body),
        minutes=(task.review_minutes or REVIEW_MINUTES) if kind == ItemKind.REVIEW else OTHER_MINUTES,
        raised_by_id=run.actor_id,
        raised_by=run.holder,
        created_at=c.now,
    )
    c.send("item_opened", item=item_id)
    return item_id


def open_stuck_item(
    c: Change, task: Task, run: Run, reason: Stuck, step: str | None = None, because: str = "", **more: object
) -> None:
    item_id = open_item(
        c,
        task,
        run,
        ItemKind.STUCK,
        reason=reason,
        message=f"{_WHAT_HAPPENED[reason]} {because}".strip(),
        step=step,
        ending=run.ending,
        lastNote=own_note(run),
        endReason=run.end_note if run.ending == Ending.FORCED else None,
        branch=run.branch,
        **more,
    )
    change_task(c, task, state=State.WAITING, **NO_FOLLOW_UP, **without_claimant(task))
    c.event(EventType.STUCK, task.number, itemId=item_id, reason=reason)


def own_note(run: Run) -> str | None:
    """The last thing that the run itself said. Why somebody else ended it is not that."""
    return run.last_note if run.ending == Ending.FORCED else run.end_note or run.last_note


def open_items(r: Reading, task: Task) -> list[Item]:
    return r.all(
        Item,
        "SELECT * FROM items WHERE task = %(task)s AND workspace_id = %(ws)s AND settled_at IS NULL ORDER BY seq",
        task=task.number,
    )


def close_item(c: Change, item: Item, verdict: Verdict, text: str | None = None) -> None:
    """`text` is the answer, or the verdict's note."""
    c.update(Item, item, settled_at=c.now, snoozed_until=None, verdict=verdict, answer=text)
    c.update(Item, item, settled_by_id=c.actor.self_id, settled_by=c.actor.name)


def withdraw_items(c: Change, task: Task) -> list[Item]:
    items = open_items(c, task) if task.state in (State.WAITING, State.REVIEW) else []
    for item in items:
        close_item(c, item, Verdict.WITHDRAWN)
    return items
