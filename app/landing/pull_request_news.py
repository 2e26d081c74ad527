"""What a runner has learnt from GitHub, and where that sends the task. The server itself never calls GitHub."""

from typing import Annotated

from pydantic import Field, StringConstraints

from app.claims.rules.runs import latest_run
from app.core.actors import Scope
from app.core.arguments import Args, Name, Note, text
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import invalid
from app.core.replies import Reply, lean
from app.db.enums import FollowUp, LandMode, State
from app.db.events import EventType
from app.db.tables.patches import Patch, Runner
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.items import Stuck, open_stuck_item, withdraw_items
from app.inbox.rules.objections import with_note
from app.landing.leases import lander_of
from app.landing.pull_request_merges import record_merge_on_github
from app.landing.rules.line import is_current, stall_deadline
from app.landing.rules.trunks import trunk_key
from app.patches.rules.outcomes import must_be_seen_now, send_back_to_queue
from app.patches.submitting import CheckResult, Commit, Paths
from app.runners.keys import AsRunner
from app.tasks.rules.loading import load_task
from app.tasks.rules.writing import change_task

_PATCH = "SELECT * FROM patches WHERE run_id = %(run)s AND workspace_id = %(ws)s"
_OFFERED = (State.REVIEW, State.LANDING)


class Published(Args):
    """The pull request has this patch's head and receipt."""

    number: int = Field(ge=1, le=2**31 - 1)
    url: Annotated[str, StringConstraints(pattern=r"^https?://[!-~]+$", max_length=1000)]


class MergedOnGitHub(Args):
    commit: Commit
    """Of the trunk."""
    head: Commit
    """Of the pull request, when it was merged."""


class ChangesRequested(Args):
    note: Annotated[str, text(60_000)]
    ids: list[Name] = Field(min_length=1, max_length=1000)
    """Of the reviews and comments in the note, so that each is relayed once."""


class ReportPullRequest(AsRunner):
    """Give one field beside `runId`, or none to say that it waits for nothing on GitHub."""

    run_id: Name
    published: Published | None = None
    merged: MergedOnGitHub | None = None
    closed: bool = False
    changes_requested: ChangesRequested | None = None
    failed_check: CheckResult | None = None
    conflicts: Paths | None = None
    waits_for: Note | None = None
    """What it waits for on GitHub, for as long as that takes."""
    problem: Note | None = None
    """What a person must mend. After 30 minutes in landing, this goes to the Inbox."""


@operation(Scope.WRITE, "POST /pull-requests/report", tool=False)
def report_pull_request(c: Change, args: ReportPullRequest) -> Reply:
    """A runner says how a patch's pull request stands. News of a patch that has been replaced changes nothing."""
    runner, patch = lander_of(c, args.runner_key), c.one(Patch, _PATCH, run=args.run_id)
    if patch is None or patch.land != LandMode.PULL_REQUEST or trunk_key(patch) != trunk_key(runner):
        message = "That run left no patch that goes to this runner's trunk by a pull request."
        raise invalid("runId", message, "Take a runId from watch_pull_requests.")
    task = load_task(c, patch.task)
    if not (patch.superseded or patch.merged_at):
        _apply(c, runner, task, patch, args)
    return {"id": task_id(task.number), "state": load_task(c, task.number).state}


def _apply(c: Change, runner: Runner, task: Task, patch: Patch, news: ReportPullRequest) -> None:
    if patch.landing_commit:  # A merge was tried, and this says what came of it.
        c.update(Patch, patch, landing_commit=None)
    if news.published:
        _record_published(c, patch, news.published)
    elif news.merged and patch.pull_request:
        record_merge_on_github(c, task, patch, news.merged.head, news.merged.commit)
    elif news.closed:
        _record_closed(c, task, patch)
    elif not (is_current(task, patch) and task.state in _OFFERED):
        return
    elif news.changes_requested or news.failed_check or news.conflicts:
        _send_back(c, runner, task, patch, news)
    else:
        _record_wait(c, patch, news.problem or news.waits_for, is_for_github=not news.problem)


def _record_published(c: Change, patch: Patch, published: Published) -> None:
    if patch.published_at and patch.pull_request == published.number:
        return
    c.update(Patch, patch, pull_request=published.number, pull_request_url=published.url, pull_request_open=True)
    c.update(Patch, patch, published_at=c.now, waits_for=None)
    c.event(EventType.PULL_REQUEST_PUBLISHED, patch.task, runId=patch.run_id, number=published.number, head=patch.head)


def _record_wait(c: Change, patch: Patch, reason: str | None, *, is_for_github: bool) -> None:
    if reason == patch.waits_for:
        return
    # Going from one problem to another does not restart the stall clock.
    if patch.accepted_at and (patch.waits_for_github or not patch.waits_for):
        c.update(Patch, patch, stalls_at=stall_deadline(c))
    c.update(Patch, patch, waits_for=reason, waits_for_github=is_for_github)
    c.event(EventType.PULL_REQUEST_CHECKED, patch.task, runId=patch.run_id, reason=reason)


def _record_closed(c: Change, task: Task, patch: Patch) -> None:
    """While an agent or another item has the task, this waits: the runner says it again once the task is free."""
    if not patch.pull_request_open or task.state in (State.DOING, State.VERIFYING, State.WAITING):
        return
    c.update(Patch, patch, pull_request_open=False, waits_for=None)
    c.event(EventType.PULL_REQUEST_CLOSED, task.number, runId=patch.run_id, number=patch.pull_request)
    if task.state in (*_OFFERED, State.TODO) and not (task.trashed_at or task.archived_at):
        withdraw_items(c, task)
        open_stuck_item(c, task, latest_run(c, task), Stuck.PULL_REQUEST_CLOSED)


def _send_back(c: Change, runner: Runner, task: Task, patch: Patch, news: ReportPullRequest) -> None:
    run, changes = latest_run(c, task), news.changes_requested
    if task.state == State.REVIEW and must_be_seen_now(run):
        trouble = "Changes were requested" if changes else "It conflicts" if news.conflicts else "A check failed"
        _record_wait(c, patch, f"{trouble} on GitHub. Accepting gives it back to an agent.", is_for_github=True)
        return
    withdraw_items(c, task)
    c.update(Patch, patch, waits_for=None)
    if changes:
        note = f"(Relayed from pull request #{patch.pull_request} by {runner.name})\n{changes.note}"
        c.update(Patch, patch, relayed_feedback=[*(patch.relayed_feedback or []), *changes.ids])
        change_task(c, task, follow_up=FollowUp.REWORK, follow_up_for=run.actor_id, rework_note=with_note(task, note))
        change_task(c, task, state=State.TODO)
        c.event(EventType.REWORK, task.number, note=note)
        c.wake(run.actor_id or run.id)
    else:
        failure = lean(conflicts=news.conflicts, failedCheck=news.failed_check and news.failed_check.failure())
        c.update(Patch, patch, landing_failure=failure)
        send_back_to_queue(c, task, run, failure)
