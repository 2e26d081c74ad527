"""Asking a person, and passing on what they said."""

from typing import Annotated

from pydantic import Field

from app.claims.lease_args import UnderLease
from app.claims.rules.fencing import LeasedWrite
from app.claims.rules.runs import TASK_OF_RUN, renewed_run
from app.core.actors import Scope
from app.core.arguments import Answer, Name, WaitSeconds, text
from app.core.catalogue import NotYet, operation
from app.core.refusals import forbidden, invalid
from app.core.replies import Reply, size_of
from app.core.settings import settings
from app.db import idempotency
from app.db.enums import ItemKind, State, Verdict
from app.db.events import EventType
from app.db.lease_tokens import run_id_of
from app.db.tables.runs import Item, Run
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.answers import first_result, keep_result, load_item, record_answer, resume_task
from app.inbox.rules.items import close_item, open_item
from app.inbox.rules.news import NEWS_CHARACTERS, mark_collected, show_answer
from app.tasks.rules.loading import load_task
from app.tasks.rules.writing import change_task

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
    tasks = c.ahead(Task, TASK_OF_RUN, run=run_id_of(args.lease_token))
    run = renewed_run(c, args.lease_token, args.run_id)
    questions = c.all(
        Item,
        "SELECT * FROM items WHERE task = %(task)s AND workspace_id = %(ws)s AND kind = 'question' ORDER BY seq DESC",
        task=run.task,
    )
    still_open = [item for item in questions if item.settled_at is None]
    # A retry under its key finds its question however many the run has asked since.
    reach = None if len(questions) > 1 and idempotency.was_used(c, args) else 1
    latest = [item for item in questions[:reach] if item.run_id == run.id]
    for item in latest + still_open:
        if (item.body["question"], item.body.get("options", [])) == (args.question, args.options):
            return _answered(c, run, item) if item.settled_at else _unanswered(run, item.id)
    if len(still_open) >= MAX_OPEN_QUESTIONS:
        raise invalid("question", "This run already has three open questions.", "Wait for an answer to one of them.")

    [task] = tasks()
    item_id = open_item(c, task, run, ItemKind.QUESTION, question=args.question, options=args.options)
    run = renewed_run(c, args.lease_token, seconds=settings().question_hold_seconds)
    c.update(Run, run, asked=True)
    change_task(c, task, state=State.WAITING)
    c.event(EventType.ASKED, task.number, runId=run.id, itemId=item_id, question=args.question, options=args.options)
    return _unanswered(run, item_id)


def _unanswered(run: Run, item_id: str) -> NotYet:
    hint = "Repeat it unchanged, with waitSeconds. Or release_task: the answer will reach whoever starts it next."
    return NotYet({"questionId": item_id, "answered": False, "expiresAt": run.expires_at, "hint": hint}, (run.id,))


def _answered(c: Change, run: Run, item: Item) -> Reply:
    if item.verdict != Verdict.ANSWER:
        return {"questionId": item.id, "answered": False, "closed": True, "ownWord": item.answer}
    shown = show_answer(item)
    if size_of(shown) <= NEWS_CHARACTERS:
        mark_collected(c, run, [item.id])
    del shown["question"]
    return {**shown, "answered": True}


class SubmitAnswer(LeasedWrite):
    question_id: Name
    answer: Answer


@operation(Scope.WRITE, "POST /questions/{questionId}/answer")
def submit_answer(c: Change, args: SubmitAnswer) -> Reply:
    """Relay what your user said in chat to an open question. Unless they let you relay, it only closes your own."""
    item = load_item(c, args.question_id, "questionId")
    if item.kind != ItemKind.QUESTION or item.task is None:
        raise invalid("questionId", f"That is a {item.kind} item, not a question.", "Only a person settles it.")
    call = ["answer", args.answer]
    if item.settled_at:
        return first_result(c, item, call)
    run = renewed_run(c, args.lease_token) if args.lease_token else None
    task = load_task(c, item.task)

    if c.actor.is_person or c.actor.may_relay:
        record_answer(c, task, item, args.answer)
        if run and run.task == task.number:
            mark_collected(c, run, [item.id])
        return keep_result(c, item, task, call, relayed=c.actor.is_agent or None)
    if item.raised_by_id != c.actor.id:
        raise forbidden("This connection may not relay answers.", "Ask the person to answer in their Inbox.")
    close_item(c, item, Verdict.CLOSED, args.answer)
    resume_task(c, task, item, None)
    c.event(EventType.QUESTION_CLOSED, task.number, itemId=item.id, ownWord=args.answer)
    return keep_result(c, item, task, call, relayed=False, hint="Closed on your own word, not as a person's answer.")
