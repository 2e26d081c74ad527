"""Why a receipt must stop for a person, and what they are shown with it."""

from dataclasses import dataclass, field
from enum import auto

from app.claims.rules.brief_changes import brief_for_review
from app.core.ids import task_id
from app.core.replies import lean
from app.db.enums import Word
from app.db.tables.base import Json
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.inbox.rules.authors import show_comment
from app.inbox.rules.news import answered_questions, show_answer, unread_comments
from app.inbox.rules.objections import objections
from app.inbox.rules.waiting import holding_up
from app.landing.rules.acceptance import ask_for_runners_patch
from app.landing.rules.line import is_to_land
from app.patches.rules.put_off import reasons_put_off

_COMMENTS_SHOWN = 50


class Reason(Word):
    """The Inbox page and `dibs inbox` each have a sentence for every one."""

    FAILED = auto()
    TASK = auto()
    PROJECT = auto()
    CHECKLIST = auto()
    RECEIPT = auto()
    FURTHER_STEP = auto()
    SENT_BACK = auto()
    FORCE_RELEASED = auto()
    OPEN_QUESTION = auto()
    UNREAD_ANSWER = auto()
    UNREAD_COMMENT = auto()
    UNREAD_NOTE = auto()
    WAITS_FOR_PERSON = auto()
    FAILED_CHECK = auto()
    NOT_CHECKED = auto()
    REVIEW_PATH = auto()
    SECRET = auto()
    NEW_HEAD = auto()
    BRINGS_MORE = auto()
    NOT_LANDED = auto()
    PULL_REQUEST = auto()


@dataclass(slots=True)
class Review:
    """A receipt needs a person if there is any reason. It is kept in the run's `review` until its item opens."""

    reasons: list[str] = field(default_factory=list)
    shown: Json = field(default_factory=dict)

    @classmethod
    def so_far(cls, run: Run) -> "Review":
        shown = dict(run.review or {})
        return cls(list(shown.pop("reasons", [])), shown)

    def add(self, reason: Reason, holds: object = True, /, **shown: object) -> None:
        if holds and reason not in self.reasons:
            self.reasons.append(reason)
            self.shown |= lean(**shown)

    def stored(self) -> Json | None:
        return {"reasons": self.reasons, **self.shown} if self.reasons else None


def review_at_completion(r: Reading, task: Task, run: Run, open_questions: list[Json]) -> Review:
    """The reasons that are known when the receipt comes."""
    receipt, review = run.receipt or {}, Review.so_far(run)
    review.add(Reason.FAILED, receipt.get("failed"))
    if run.step:  # A person has already reviewed the work that an approved step follows.
        review.add(Reason.RECEIPT, receipt.get("needsReview"))
        review.add(Reason.FURTHER_STEP, receipt.get("nextStep"))
    else:
        checks = task.verification or []
        checklist = [line for check in checks if check["type"] == "human_checklist" for line in check["items"]]
        review.add(Reason.TASK, task.needs_review)
        review.add(Reason.PROJECT, task.project_needs_review)
        review.add(Reason.CHECKLIST, checklist, checklist=checklist)
        review.add(Reason.RECEIPT, receipt.get("needsReview"))
    # A run that sends no patch leaves the earlier one standing.
    read_patch = ask_for_runners_patch(r, task) if run.fencing > 1 and not run.awaits_patch else None
    against = objections(r, task, ended_runs=run.fencing - 1)
    unread = [show_answer(item) for item in answered_questions(r, task) if item.id not in run.collected]
    earlier = read_patch() if read_patch else None
    review.add(Reason.NOT_LANDED, earlier and is_to_land(earlier))
    for reason in reasons_put_off(r, earlier):
        review.add(Reason(reason))
    review.add(Reason.SENT_BACK, against.sent_back)
    review.add(Reason.FORCE_RELEASED, against.stops, stops=against.stops)
    review.add(Reason.OPEN_QUESTION, open_questions, openQuestions=open_questions)
    review.add(Reason.UNREAD_ANSWER, unread, unreadAnswers=unread)
    return review


def final_review(r: Reading, task: Task, run: Run) -> Review:
    """With the reasons that can still arise while the checks run."""
    review = Review.so_far(run)
    review.add(Reason.TASK, task.needs_review and not run.step)
    review.add(Reason.PROJECT, task.project_needs_review and not run.step)
    # Done would let this task's dependents start ahead of that person.
    waited_for = holding_up(r, task)
    review.add(Reason.WAITS_FOR_PERSON, waited_for, waitsFor=waited_for and task_id(waited_for))
    if run.has_news or run.checks or run.runner_id:  # Otherwise no comment can be unread.
        add_unread_comments(r, run, review)
    review.add(Reason.FAILED_CHECK, not all(check["passed"] for check in run.checks or []))
    return review


def add_unread_comments(r: Reading, run: Run, review: Review) -> None:
    unread = unread_comments(r, run, _COMMENTS_SHOWN + 1)
    review.add(
        Reason.UNREAD_COMMENT,
        unread,
        unreadComments=[show_comment(comment) for comment in unread[:_COMMENTS_SHOWN]],
        moreUnreadComments=len(unread) > _COMMENTS_SHOWN or None,
    )


def item_body(r: Reading, task: Task, run: Run, review: Review) -> Json:
    """All that the reviewer sees."""
    brief, shown = brief_for_review(r, task), dict(review.shown)
    # A step that was approved with an earlier head is put to the person again, so that it is not lost unseen.
    step = lean(nextStep=shown.pop("waitingStep", None))
    return lean(
        title=brief["brief"].pop("title", task.title),
        reasons=review.reasons,
        receipt=run.receipt and step | run.receipt,
        checks=run.checks,
        step=run.step,
        branch=run.branch,
        reworkNote=task.rework_note,
        **brief,
        **shown,
    )
