"""Where a receipt sends its task: to its patch and checks, to a person, or on as accepted."""

from app.claims.rules.review import Review, final_review, item_body, review_at_completion
from app.db.enums import ItemKind, State
from app.db.events import EventType
from app.db.tables.base import Json
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.items import open_item
from app.landing.rules.acceptance import accept_without_review
from app.patches.rules.waiting import patch_deadline
from app.tasks.rules.writing import change_task

CHECK_SECONDS = 600


def route(c: Change, task: Task, run: Run, open_questions: list[Json]) -> None:
    """Call once the run has ended with its receipt."""
    review = review_at_completion(c, task, run, open_questions)
    checks = [check for check in task.verification or [] if check["type"] != "human_checklist"]
    c.update(Run, run, review=review.stored(), checks=checks or None)
    if run.awaits_patch:
        change_task(c, task, state=State.VERIFYING, verify_by=patch_deadline(c, run))
    else:
        after_patch(c, task, run)


def after_patch(c: Change, task: Task, run: Run) -> None:
    """Call once the run's patch has come, or none will."""
    if run.checks:
        change_task(c, task, state=State.VERIFYING, verify_by=c.due_at(c.after(CHECK_SECONDS)))
        c.send("checks", run=run.id)
    else:
        _review_or_done(c, task, run)


def conclude(c: Change, task: Task, run: Run, results: list[Json]) -> None:
    """Take the run's checks, each now with `passed`. Results that come too late, or twice, change nothing."""
    if task.verify_by is None or task.fencing != run.fencing:
        return
    c.update(Run, run, checks=results)
    change_task(c, task, verify_by=None)
    _review_or_done(c, task, run)
    failed = sum(not check["passed"] for check in results)
    c.event(
        EventType.CHECKED,
        task.number,
        runId=run.id,
        passed=len(results) - failed,
        failed=failed,
        state=task.state,
    )


def _review_or_done(c: Change, task: Task, run: Run) -> None:
    review = final_review(c, task, run)
    if review.reasons:
        open_review(c, task, run, review)
    else:
        accept_without_review(c, task, run)


def open_review(c: Change, task: Task, run: Run, review: Review) -> None:
    open_item(c, task, run, ItemKind.REVIEW, **item_body(c, task, run, review))
    change_task(c, task, state=State.REVIEW)
