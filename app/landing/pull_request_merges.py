"""What a merge on GitHub does to its task. It stands for a person's Accept, but approves no step."""

from app.claims.rules.review import Reason
from app.claims.rules.runs import latest_run
from app.core.ids import task_id
from app.core.replies import clip
from app.db.enums import FollowUp, State
from app.db.events import EventType
from app.db.tables.patches import Patch
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.inbox.rules.alerts import raise_alert
from app.inbox.rules.authors import kind_of
from app.inbox.rules.items import withdraw_items
from app.inbox.rules.news import unread_comments
from app.inbox.rules.waiting import holding_up
from app.landing.rules.landed import record_merged
from app.landing.rules.line import is_current
from app.tasks.rules.writing import change_task

_NOTE_CHARACTERS = 2000
_LAST_PUBLISHED = """SELECT * FROM patches WHERE task = %(task)s AND workspace_id = %(ws)s AND published_at IS NOT NULL
                     AND merged_at IS NULL ORDER BY fencing DESC LIMIT 1"""
_SENT_BACK_BY_A_PERSON = f"""
    SELECT FROM events e WHERE task = %(task)s AND workspace_id = %(ws)s AND {kind_of("e.actor_id")} = 'person'
        AND (type = 'rework' OR type = 'moved' AND data ? 'sentBack' OR type = 'retried' AND data ? 'note')
        AND seq > (SELECT max(seq) FROM events WHERE task = %(task)s AND workspace_id = %(ws)s AND type = 'patched')"""

# What the review in Dibs would have shown, and the pull request did not.
_UNREAD = "Its agent never read something that a person wrote on the task."
_NOT_SEEN_ON_GITHUB = {
    Reason.UNREAD_COMMENT: _UNREAD,
    Reason.UNREAD_ANSWER: _UNREAD,
    Reason.UNREAD_NOTE: _UNREAD,
    Reason.OPEN_QUESTION: "Its agent asked a question that was never answered.",
    Reason.FAILED_CHECK: "One of its checks in Dibs had failed.",
}


def record_merge_on_github(c: Change, task: Task, patch: Patch, head: str, commit: str) -> None:
    """`head` is the pull request's when it was merged, and `commit` is the trunk's."""
    differs = head != patch.head
    if differs and not patch.published_at:
        # What was merged is the work from before this patch, which needs a pull request of its own.
        c.update(Patch, patch, pull_request=None, pull_request_url=None, pull_request_open=False, waits_for=None)
        if earlier := c.one(Patch, _LAST_PUBLISHED, task=task.number):
            record_merge_on_github(c, task, earlier, head, commit)
        return
    c.update(Patch, patch, pull_request_open=False, merged_head=head if differs else None)
    remarks = []
    if differs:
        # A step was approved for the head that the person saw. It stays on the card as a proposal.
        c.update(Patch, patch, approved_step=None)
        c.event(EventType.OTHER_HEAD_MERGED, task.number, runId=patch.run_id, head=head)
        remarks.append(f"It was merged at commit {head[:12]}, but the patch in Dibs ends at {patch.head[:12]}.")
    is_told_as_withdrawn = patch.accepted_at and not patch.landing_failure  # By `record_merged`.
    if _is_finished_by_merge(c, task, patch):
        remarks += _accept(c, task, patch)
    elif not (is_told_as_withdrawn or task.state == State.DONE):
        remarks.append(f"The task stays in {task.state}, and any later work gets a new pull request.")
    record_merged(c, patch, commit)
    if remarks:
        name = task_id(task.number)
        title = f"{name} was merged on GitHub" + (" with other code than its patch" if differs else "")
        message = " ".join([f"Pull request #{patch.pull_request} of {name} ({task.title}) is merged.", *remarks])
        raise_alert(c, key=f"merged {patch.run_id}", title=title, message=message)


def _is_finished_by_merge(r: Reading, task: Task, patch: Patch) -> bool:
    """Not if a person has sent the task back since this patch: their note must still reach an agent."""
    if not is_current(task, patch):
        return False
    if task.state == State.TODO:
        return not r.exists(_SENT_BACK_BY_A_PERSON, task=task.number)
    return task.state in (State.REVIEW, State.LANDING, State.WAITING)


def _accept(c: Change, task: Task, patch: Patch) -> list[str]:
    """Returns what the merge has passed over, which a person must be told."""
    if task.state == State.LANDING:
        return []
    reasons = {reason for item in withdraw_items(c, task) for reason in item.body.get("reasons", [])}
    if unread_comments(c, latest_run(c, task), 1):  # It may have been written since the review opened.
        reasons.add(Reason.UNREAD_COMMENT)
    passed_over = list(dict.fromkeys(text for reason, text in _NOT_SEEN_ON_GITHUB.items() if reason in reasons))
    if waited_for := holding_up(c, task):
        passed_over.append(f"It was still waiting for {task_id(waited_for)}, which needs a person.")
    if task.follow_up == FollowUp.REWORK and task.rework_note:
        passed_over.append(f"No agent has acted on these notes:\n\n{clip(task.rework_note, _NOTE_CHARACTERS)}")
    c.update(Patch, patch, accepted_at=c.now, approved_step=None)
    change_task(c, task, state=State.LANDING, rework_note=None)
    return passed_over
