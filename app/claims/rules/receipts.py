"""Where a receipt sends its task: to its checks, to a person, or to Done."""

from app.core.replies import lean
from app.db.events import EventType
from app.db.tables.base import Json
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.items import open_item
from app.tasks.rules.placing import place

CHECK_SECONDS = 600


def checklist(task: Task) -> list[str]:
    checks = task.verification or []
    return [item for check in checks if check["type"] == "human_checklist" for item in check["items"]]


def route(c: Change, task: Task, run: Run, open_questions: list[Json], unread_answers: list[Json]) -> None:
    """Call once the run has ended with its receipt."""
    receipt = run.receipt or {}
    # A person has already reviewed the work that an approved step follows.
    first_review = not run.step
    reasons = {
        "task": first_review and task.needs_review,
        "project": first_review and task.project_needs_review,
        "checklist": first_review and checklist(task),
        "receipt": receipt.get("needsReview"),
        "further_step": run.step and receipt.get("nextStep"),
        "open_question": open_questions,
        "unread_answer": unread_answers,
    }
    review = lean(
        reasons=[reason for reason, holds in reasons.items() if holds],
        checklist=checklist(task) if first_review else None,
        openQuestions=open_questions,
        unreadAnswers=unread_answers,
    )
    checks = [check for check in task.verification or [] if check["type"] != "human_checklist"]
    c.update(Run, run, review=review or None, checks=checks or None)
    if checks:
        place(c, task, "verifying", verify_by=c.due_at(c.after(CHECK_SECONDS)))
        c.send("checks", run=run.id)
    else:
        _review_or_done(c, task, run)


def conclude(c: Change, task: Task, run: Run, results: list[Json]) -> None:
    """Take the run's checks, each now with `passed`. Results that come too late, or twice, change nothing."""
    if task.verify_by is None or task.fencing != run.fencing:
        return
    c.update(Run, run, checks=results)
    c.update(Task, task, verify_by=None)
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
    review = dict(run.review or {})
    if not all(check["passed"] for check in run.checks or []):
        review["reasons"] = [*review.get("reasons", []), "failed_check"]
    if review:
        place(c, task, "review")
        open_item(
            c,
            task,
            run,
            "review",
            receipt=run.receipt,
            checks=run.checks,
            step=run.step,
            branch=run.branch,
            **review,
        )
    else:
        place(c, task, "done")
