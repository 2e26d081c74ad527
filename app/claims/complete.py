"""Finishing a run with a receipt."""

from app.claims.lease_args import UnderLease
from app.claims.next_task import with_next_task
from app.claims.receipt import Receipt
from app.claims.rules.leases import lease_lost
from app.claims.rules.receipts import route
from app.claims.rules.runs import end_run, run_and_task
from app.core.actors import Scope
from app.core.arguments import TaskId
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import Refusal, invalid
from app.core.replies import Reply, clip, lean
from app.db import search_index
from app.db.enums import Ending, MemoryKind, State
from app.db.events import EventType
from app.db.tables.base import Json
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.items import withdraw_items
from app.memory.rules import remember
from app.spending.rules.budgets import alert_spent_budgets
from app.spending.rules.ledger import count_usage, usage_of
from app.tasks.rules.placing import NO_FOLLOW_UP
from app.tasks.rules.writing import change_task

_RECEIPT_FIELDS = set(Receipt.model_fields)


class CompleteTask(Receipt, UnderLease):
    unlisted = UnderLease.unlisted | {"id"}

    id: TaskId | None = None
    next: bool = False
    """Also start the next ready task, returned as next."""


@operation(Scope.WRITE, "POST /runs/complete", grouped=True)
def complete_task(c: Change, args: CompleteTask) -> Reply:
    """Finish your task with an honest receipt: evidence, what is not done, what you are unsure of. Ends the lease."""
    run, task = run_and_task(c, args.lease_token, args.run_id)
    if args.id not in (None, run.task):
        raise invalid("id", f"This lease is for {task_id(run.task)}.", "Leave id out: the token names the task.")
    receipt = lean(**args.model_dump(include=_RECEIPT_FIELDS, by_alias=True, exclude_none=True))
    if run.result and run.receipt == receipt:
        return with_next_task(c, run, run.result) if args.next else _without_next(run.result)
    if run.ended_at:
        raise c.commit_despite(_keep_as_late(c, task, run, receipt))

    open_questions = [
        lean(question=item.body["question"], options=item.body.get("options")) for item in withdraw_items(c, task)
    ]
    counted = usage_of(run)
    end_run(c, task, run, Ending.COMPLETED, receipt=receipt)
    if args.usage:
        count_usage(c, run, counted)
        alert_spent_budgets(c)
    change_task(c, task, fruitless_runs=0, **NO_FOLLOW_UP)
    route(c, task, run, open_questions)
    result = lean(id=task_id(task.number), state=task.state, hint=_hint(task, receipt, bool(open_questions)))
    c.update(Run, run, result=result)

    c.index_at_commit(("receipt", run.id, task.number, "", args.searched()))
    for learning in args.learnings or []:
        remember(
            c,
            MemoryKind.LEARNING,
            learning.content,
            trigger=learning.trigger,
            project_id=task.project_id,
            task=task.number,
        )
    outcome, failed = clip(args.outcome, 300), args.failed or None
    c.event(EventType.COMPLETED, task.number, runId=run.id, outcome=outcome, failed=failed, state=task.state)
    return with_next_task(c, run, result) if args.next else result


def _without_next(result: Reply) -> Reply:
    return {name: value for name, value in result.items() if name != "next"}


def _hint(task: Task, receipt: Json, was_asking: bool) -> str | None:
    if "nextStep" in receipt and task.state == State.DONE:
        return "Do not take the next step. Nobody has been asked: tell your user to approve it on the task's page."
    if "nextStep" in receipt:
        return "Do not take the next step. If a person approves it, it comes back as a follow-up."
    if task.state != State.REVIEW:
        return None
    withdrawn = "Your open question was withdrawn, and goes with the receipt. " if was_asking else ""
    return f"{withdrawn}A person will review it. Move on."


def _keep_as_late(c: Change, task: Task, run: Run, receipt: Json) -> Refusal:
    if run.late_receipt != receipt:
        c.update(Run, run, late_receipt=receipt)
        late_words = Receipt.model_validate(receipt).searched()
        search_index.index(c, "receipt", f"{run.id}{search_index.PART}late", task.number, "", late_words)
        c.event(EventType.LATE_RECEIPT, task.number, runId=run.id, outcome=clip(receipt["outcome"], 300))
    kept = "Your receipt was kept as a late one."
    is_free = task.state in (State.BACKLOG, State.TODO) and not task.trashed_at
    if is_free and not run.receipt and run.ending != Ending.FORCED:
        again = f"call start_task with id {task_id(task.number)}, then resend the whole receipt with the new token"
        return lease_lost(run, task, f"{kept} The task is free: {again}.")
    return lease_lost(run, task, f"{kept} Stop, and do no more on this task.")
