"""Where a task goes when its patch arrives, or does not."""

from app.claims.rules.receipts import after_patch
from app.claims.rules.review import Reason, Review
from app.core.replies import Reply, clip
from app.db import uptime
from app.db.enums import FollowUp, LandMode, State
from app.db.events import EventType
from app.db.tables.patches import Patch
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.items import Stuck, open_stuck_item
from app.landing.rules.acceptance import accepted_before, has_code_to_land
from app.landing.rules.line import is_to_land
from app.landing.rules.pull_requests import needs_pull_request, take_over_pull_request
from app.patches.rules.reading import failed_check
from app.patches.rules.waiting import keep_waiting
from app.tasks.rules.writing import change_task

MAX_SENT_BACK = 3

# Each of these events is a person's verdict, or a request for one.
_STARTS_THE_COUNT_AGAIN = (
    EventType.ACCEPTED,
    EventType.REWORK,
    EventType.RETRIED,
    EventType.MARKED_DONE,
    EventType.DROPPED,
    EventType.STUCK,
)
_TIMES_SENT_BACK = """
    SELECT count(*) FROM events WHERE task = %(task)s AND workspace_id = %(ws)s AND type = ANY(%(types)s) AND seq > (
        SELECT coalesce(max(seq), 0) FROM events WHERE task = %(task)s AND workspace_id = %(ws)s
        AND type = ANY(%(verdicts)s))"""
_SENT_BACK_BEFORE = """SELECT r.* FROM runs r JOIN (
        SELECT run_id, sent_back FROM patches WHERE task = %(task)s AND workspace_id = %(ws)s AND fencing < %(fencing)s
        ORDER BY fencing DESC LIMIT 1) p ON r.id = p.run_id AND p.sent_back"""
_COMPLETED_BEFORE = """SELECT * FROM runs WHERE task = %(task)s AND workspace_id = %(ws)s AND fencing < %(fencing)s
                       AND ending = 'completed' ORDER BY fencing DESC LIMIT 1"""


def must_be_seen_now(run: Run) -> bool:
    """Another try would hide from a person what this run has to tell them."""
    return bool(run.step or (run.receipt or {}).get("failed") or (run.review or {}).get("openQuestions"))


def go_on_with(c: Change, task: Task, run: Run, patch: Patch, *, checked: bool, was_accepted: bool) -> None:
    """`was_accepted` says that a person has accepted this very head, with whatever it holds."""
    failure, review = failed_check(patch), _stop_waiting(c, task, run)
    review.add(Reason.FAILED_CHECK, failure and not (patch.trunk_failed and is_to_land(patch)))
    if earlier := accepted_before(c, patch):
        why = earlier.landing_failure or {}
        review.add(
            Reason.NEW_HEAD,
            waitingStep=(earlier.approved_step or {}).get("step"),
            conflictedIn=why.get("conflicts", [])[:20],
            failedOnceMerged=why.get("failedCheck", {}).get("command"),
        )
    # A step's receipt gets no second review, but the person who approved the step has not seen this code.
    review.add(Reason.NEW_HEAD, run.step and not was_accepted and is_to_land(patch))
    review.add(Reason.NOT_CHECKED, not checked)
    review.add(Reason.REVIEW_PATH, patch.review_paths and not was_accepted)
    review.add(Reason.SECRET, patch.secret_commits and not was_accepted)
    review.add(Reason.PULL_REQUEST, needs_pull_request(patch))
    c.update(Run, run, review=review.stored())
    take_over_pull_request(c, patch)
    if failure and patch.sent_back:
        send_back_to_queue(c, task, run, {"failedCheck": failure})
    else:
        after_patch(c, task, run)


def go_on_unchecked(c: Change, task: Task, run: Run) -> None:
    """The runner is lost, so nobody knows what the run left."""
    review = _stop_waiting(c, task, run)
    land = c.value(LandMode, "SELECT land FROM runners WHERE id = %(id)s", id=run.runner_id)
    review.add(Reason.NOT_CHECKED, needsPatch=land not in (None, LandMode.OFF) or has_code_to_land(c, task) or None)
    c.update(Run, run, review=review.stored())
    c.event(EventType.NOT_CHECKED, task.number, runId=run.id, holder=run.holder)
    after_patch(c, task, run)


def patch_is_overdue(c: Change, task: Task, run: Run) -> None:
    """The runner cannot report while no server is serving, so after an outage it gets its time again."""
    assert task.verify_by
    if (served := uptime.served_from(c, task.verify_by)) is None:
        return
    if served > task.verify_by:
        keep_waiting(c, task, run, served)
    if task.verify_by <= c.now:
        go_on_unchecked(c, task, run)


def send_back_to_queue(c: Change, task: Task, run: Run, failure: Reply) -> None:
    """The agent gets another try with no person involved, but not for ever.

    `failure` has `failedCheck` or `conflicts`, as its briefing will.
    """
    verdicts = [each.value for each in _STARTS_THE_COUNT_AGAIN]
    types = [EventType.CHECK_FAILED.value, EventType.CONFLICTED.value]
    times = 1 + c.count(_TIMES_SENT_BACK, task=task.number, types=types, verdicts=verdicts)
    if check := failure.get("failedCheck"):
        c.event(EventType.CHECK_FAILED, task.number, runId=run.id, command=clip(check["command"], 200), times=times)
    else:
        c.event(EventType.CONFLICTED, task.number, runId=run.id, paths=failure["conflicts"][:20], times=times)
    if times >= MAX_SENT_BACK:
        open_stuck_item(c, task, run, Stuck.FAILED_CHECKS, **failure)
    else:
        change_task(
            c,
            task,
            state=State.TODO,
            follow_up=FollowUp.CHECK if check else FollowUp.CONFLICT,
            follow_up_for=run.actor_id,
        )
        c.wake(run.actor_id or run.id)


def _stop_waiting(c: Change, task: Task, run: Run) -> Review:
    """Returns the run's review so far. One that an earlier receipt asked for, and missed by failing, is still due."""
    c.update(Run, run, awaits_patch=False)
    change_task(c, task, verify_by=None)
    earlier = c.one(Run, _SENT_BACK_BEFORE, task=run.task, fencing=run.fencing) if run.fencing > 1 else None
    review = Review.so_far(run)
    review.add(Reason.RECEIPT, earlier and Reason.RECEIPT in Review.so_far(earlier).reasons)
    # A person who accepted a lost runner's work saw no diff, so a review that its receipt asked for is due too.
    last = c.one(Run, _COMPLETED_BEFORE, task=run.task, fencing=run.fencing) if run.fencing > 1 else None
    if last and last.receipt and (last.review or {}).get("needsPatch"):
        review.add(
            Reason.RECEIPT, Reason.RECEIPT in Review.so_far(last).reasons, waitingStep=last.receipt.get("nextStep")
        )
    return review
