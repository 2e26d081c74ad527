"""A person settles an item."""

from datetime import timedelta
from typing import Literal

from app.claims.rules.runs import latest_run, withdraw
from app.core.actors import Scope
from app.core.arguments import Answer, Moment, Name, Note, Reference, WriteArgs
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import invalid
from app.core.replies import Reply, lean
from app.db.enums import FileOwner, FollowUp, ItemKind, State, Verdict
from app.db.events import EventType
from app.db.tables.runs import Item
from app.db.tables.task_changes import TaskChanges
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.files.rules.attaching import FileIds, attach_uploads
from app.inbox.approvals import approval
from app.inbox.line_comments import LineComments, with_comments
from app.inbox.reassigning import reassign
from app.inbox.rules.answers import first_result, keep_result, load_item, record_answer, resume_task
from app.inbox.rules.items import close_item
from app.inbox.rules.objections import with_note
from app.landing.rules.acceptance import accept_after_review, approved_step_of, return_for_patch
from app.landing.rules.line import join_line
from app.landing.rules.stalls import stalled_patch
from app.tasks.rules.loading import load_task
from app.tasks.rules.writing import change_task

LATER = timedelta(hours=4)
LATEST = timedelta(days=366)
VERDICTS = {
    ItemKind.QUESTION: ("answer", "later", "drop"),
    ItemKind.REVIEW: ("accept", "rework", "later", "drop"),
    ItemKind.STUCK: ("retry", "done", "later", "drop"),
    ItemKind.ALERT: ("done", "later"),
}


class ResolveItem(WriteArgs):
    unlisted = frozenset({"fileIds", "comments"})  # No tool uploads a file or shows a diff.

    item_id: Name
    verdict: Literal["answer", "accept", "rework", "retry", "done", "later", "drop"] | None = None
    """Omit it when answering a question."""
    answer: Answer | None = None
    note: Note | None = None
    """Rework needs one."""
    comments: LineComments | None = None
    """On lines of the patch. They are added to the note, or stand in for it."""
    assignee: Reference | None = None
    """Who gets the retry or rework."""
    file_ids: FileIds | None = None
    """Of files that you have uploaded, to go with the note."""
    until: Moment | None = None
    """For later. Default: in 4 hours."""
    approve_next_step: bool = True
    """False accepts the work but not its next step."""


@operation(Scope.PERSON, "POST /inbox/{itemId}/resolve")
def resolve_item(c: Change, args: ResolveItem) -> Reply:
    """Answer a question, accept or rework a review, retry or close a stuck task; or put it off, or drop the task."""
    item = load_item(c, args.item_id, "itemId")
    args = args.model_copy(update={"note": with_comments(args.note, args.comments or [])})
    verdict = args.verdict or ("answer" if item.kind == ItemKind.QUESTION else None)
    call = [verdict, args.answer, args.note, args.approve_next_step, *filter(None, [args.assignee])]
    if item.settled_at:
        return first_result(c, item, call)
    _check(item, verdict, args)
    if verdict == "later":
        return _later(c, item, args)
    if item.task is None:
        close_item(c, item, Verdict.DONE, args.note)
        c.event(EventType.DISMISSED, itemId=item.id, note=args.note)
        return keep_result(c, item, None, call)

    task = load_task(c, item.task)
    attach_uploads(c, task.number, args.file_ids, FileOwner.NOTE)
    if verdict == "answer":
        record_answer(c, task, item, "\n\n".join(filter(None, (args.answer, args.note))))
    else:
        close_item(c, item, Verdict(str(verdict)), args.note)
        event_type = _apply(c, task, item, args)
        c.event(event_type, task.number, itemId=item.id, note=args.note, step=approved_step_of(c, task))
    return keep_result(c, item, task, call, approvedStep=approved_step_of(c, task))


def _check(item: Item, verdict: str | None, args: ResolveItem) -> None:
    allowed = VERDICTS[item.kind]
    if verdict not in allowed:
        raise invalid("verdict", f"This {item.kind} item takes {', '.join(allowed)}.", "Send one of those as verdict.")
    if verdict == "answer" and not args.answer:
        raise invalid("answer", "A question needs an answer.", "Send answer, or the verdict later or drop.")
    if verdict != "answer" and args.answer:
        raise invalid("answer", f"The verdict {verdict} takes no answer.", "Send the text as note.")
    if args.assignee and verdict not in ("retry", "rework"):
        raise invalid("assignee", f"The verdict {verdict} takes no assignee.", "Send it with retry or rework.")
    if verdict == "rework" and not args.note:
        raise invalid("note", "Rework needs a note.", "Say in note what should change.")


def _apply(c: Change, task: Task, item: Item, args: ResolveItem) -> EventType:
    taker = reassign(c, task, args.assignee) if args.assignee else item.raised_by_id
    match args.verdict:
        case "accept":
            step = item.body["receipt"].get("nextStep")
            if item.body.get("needsPatch"):
                return_for_patch(c, task, latest_run(c, task), args.note)
            else:
                accept_after_review(c, task, latest_run(c, task), step if args.approve_next_step else None, args.note)
            return EventType.ACCEPTED
        case "rework":
            resume_task(c, task, item, FollowUp.REWORK, follow_up_for=taker, rework_note=with_note(task, args.note))
            return EventType.REWORK
        case "retry" if not (args.note or args.assignee) and (patch := stalled_patch(c, task, item)):
            join_line(c, task, patch)
            return EventType.RETRIED
        case "retry":
            step = item.body.get("step")
            approved = approval(c, step, taker) if step else TaskChanges(follow_up_for=taker)
            change_task(c, task, fruitless_runs=0, rework_note=with_note(task, args.note))
            resume_task(c, task, item, FollowUp.RETRY, **approved)
            return EventType.RETRIED
        case "done":
            withdraw(c, task, f"{c.actor.name} marked it done.")
            change_task(c, task, state=State.DONE)
            return EventType.MARKED_DONE
        case _:
            withdraw(c, task, f"{c.actor.name} dropped the task.")
            change_task(c, task, state=State.DROPPED)
            return EventType.DROPPED


def _later(c: Change, item: Item, args: ResolveItem) -> Reply:
    until = c.instant(args.until) if args.until else item.snoozed_until or c.now + LATER
    if not c.now < until <= c.now + LATEST:
        raise invalid("until", "until must be in the future, and within a year.", "Send a later time, or none.")
    if until != item.snoozed_until:
        c.update(Item, item, snoozed_until=c.due_at(until))
        c.event(EventType.SNOOZED, item.task, itemId=item.id, until=until, note=args.note)
    return lean(itemId=item.id, taskId=item.task and task_id(item.task), verdict="later", until=until)
