"""A task that is landing has no agent left to hear a person, so what they say takes it out of the line instead."""

from app.claims.rules.receipts import open_review
from app.claims.rules.review import Reason, Review, add_unread_comments
from app.claims.rules.runs import latest_run
from app.db.enums import State
from app.db.events import EventType
from app.db.tables.patches import Patch
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.patches.rules.reading import latest_patch


def review_if_landing(c: Change, task: Task) -> None:
    """Call after a comment, or a change to the task's review rule. Accepting the review puts it back in line."""
    if task.state != State.LANDING or not (patch := latest_patch(c, task.number)):
        return
    run, review = latest_run(c, task), Review()
    review.add(Reason.TASK, task.needs_review and not patch.accepted_by_person)
    review.add(Reason.PROJECT, task.project_needs_review and not patch.accepted_by_person)
    add_unread_comments(c, run, review)
    if not review.reasons:
        return
    if patch.approved_step:
        review.shown["waitingStep"] = patch.approved_step["step"]
    # `accepted_at` stays, so that a person is told if the trunk was already being moved.
    c.update(Patch, patch, waits_for=None)
    open_review(c, task, run, review)
    c.event(EventType.LANDING_REVIEW, task.number, runId=run.id, reasons=review.reasons)
