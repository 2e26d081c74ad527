"""Asking a person, and passing on what they said."""

from typing import Annotated

from pydantic import Field

from app.claims.lease_args import UnderLease
from app.claims.rules.fencing import LeasedWrite
from app.claims.rules.leases import renew
from app.claims.rules.runs import held
from app.core.actors import Scope
from app.core.arguments import Answer, Name, WaitSeconds, text
from app.core.catalogue import NotYet, operation
from app.core.refusals import forbidden, invalid
from app.core.replies import Reply
from app.core.settings import settings
from app.db import idempotency
from app.db.events import EventType
from app.db.tables.runs import Item, Run
from app.db.transactions import Change
from app.inbox.rules.answers import answer, carry_on, first_result, keep_result, load_item
from app.inbox.rules.items import open_item, settle
from app.inbox.rules.news import mark_collected, show_answer
from app.tasks.rules.loading import load_task
from app.tasks.rules.placing import place

MAX_OPEN_QUESTIONS = 3


class RequestInput(UnderLease):
    question: Annotated[str, text(500)]
    options: list[Name] = Field([], max_length=10)
    """One-tap answers."""
    wait_seconds: WaitSeconds = 0
    """Wait up to 50 s for a result."""


@operation(Scope.WRITE, "POST /runs/questions", grouped=True)
def request_input(c: Change, args: RequestInput) -> Reply | NotYet:
    """Ask a person (500 characters at most) instead of guessing. Until answered, repeat the call word for word."""
    run = held(c, args.lease_token, args.run_id)
    questions: list[Item] = c.all(
        "SELECT * FROM items WHERE task = %(task)s AND workspace_id = %(ws)s AND kind = 'question' ORDER BY seq DESC",
        task=run.task,
    )
    still_open = [item for item in questions if item.settled_at is None]
    # A retry under its key finds its question however many the run has asked since.
    reach = None if len(questions) > 1 and idempotency.was_used(c, args) else 1
    latest = [item for item in questions[:reach] if item.run_id == run.id]
    for item in latest + still_open:
        if (item.body["question"], item.body.get("options", [])) == (args.question, args.options):
            renew(c, run)
            return _answered(c, run, item) if item.settled_at else _unanswered(run, item.id)
    if len(still_open) >= MAX_OPEN_QUESTIONS:
        raise invalid("question", "This run already has three open questions.", "Wait for an answer to one of them.")

    task = load_task(c, run.task)
    item_id = open_item(c, task, run, "question", question=args.question, options=args.options)
    renew(c, run, seconds=settings().question_hold_seconds, asked=True)
    place(c, task, "waiting")
    c.event(EventType.ASKED, task.number, runId=run.id, itemId=item_id, question=args.question, options=args.options)
    return _unanswered(run, item_id)


def _unanswered(run: Run, item_id: str) -> NotYet:
    hint = "Repeat it unchanged, with waitSeconds. Or release_task: the answer will reach whoever starts it next."
    return NotYet({"questionId": item_id, "answered": False, "expiresAt": run.expires_at, "hint": hint}, (run.id,))


def _answered(c: Change, run: Run, item: Item) -> Reply:
    if item.verdict != "answer":
        return {"questionId": item.id, "answered": False, "closed": True, "ownWord": item.answer}
    mark_collected(c, run, [item])
    shown = show_answer(item)
    del shown["question"]
    return {**shown, "answered": True}


class SubmitAnswer(LeasedWrite):
    question_id: Name
    answer: Answer


@operation(Scope.WRITE, "POST /questions/{questionId}/answer")
def submit_answer(c: Change, args: SubmitAnswer) -> Reply:
    """Relay what your user said in chat to an open question. Unless they let you relay, it only closes your own."""
    item = load_item(c, args.question_id, "questionId")
    if item.kind != "question":
        raise invalid("questionId", f"That is a {item.kind} item, not a question.", "Only a person settles it.")
    call = ["answer", args.answer]
    if item.settled_at:
        return first_result(c, item, call)
    run = held(c, args.lease_token) if args.lease_token else None
    if run:
        renew(c, run)
    task = load_task(c, item.task)

    if c.actor.is_person or c.actor.may_relay:
        answer(c, task, item, args.answer)
        if run and run.task == task.number:
            mark_collected(c, run, [item])
        return keep_result(c, item, task, call, relayed=c.actor.is_agent or None)
    if item.raised_by_id != c.actor.id:
        raise forbidden("This connection may not relay answers.", "Ask the person to answer in their Inbox.")
    settle(c, item, "closed", answer=args.answer)
    carry_on(c, task, item, None)
    c.event(EventType.QUESTION_CLOSED, task.number, itemId=item.id, ownWord=args.answer)
    return keep_result(c, item, task, call, relayed=False, hint="Closed on your own word, not as a person's answer.")
