"""What a landing says of the patches that it could not land. Those that it did, it gives to `report_merged`."""

from pydantic import Field

from app.claims.rules.receipts import open_review
from app.claims.rules.review import Reason, Review
from app.claims.rules.runs import latest_run
from app.core.actors import Scope
from app.core.arguments import Args, Name, Note
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.replies import Reply, lean
from app.db.enums import DiffView
from app.db.events import EventType
from app.db.tables.patches import Patch
from app.db.transactions import Change
from app.landing.leases import BATCH, UnderLanding, patches_of
from app.landing.rules.line import TRUNK_FAILS, line_of, stall_deadline
from app.landing.rules.trunks import end_lease, landing_lost, leased_trunk
from app.patches.diffs import MAX_FILES, ChangedFile, Count, store_files
from app.patches.rules.outcomes import send_back_to_queue
from app.patches.submitting import CheckResult, Commit, Commits, Paths, require_uploaded
from app.runners.keys import runner_of
from app.tasks.rules.loading import load_task

_FORGET_DIFF = "DELETE FROM patch_files WHERE run_id = %(run)s"


class WiderPatch(Args):
    """The patch read again from the trunk, after replace_diff."""

    base: Commit
    built_on: Commits
    file_count: Count
    added: Count
    removed: Count
    secret_commits: Commits


class Result(Args):
    """Give one field beside `runId`."""

    run_id: Name
    conflicts: Paths | None = None
    failed_check: CheckResult | None = None
    brings_more: WiderPatch | None = None
    review_paths: Paths | None = None
    """Those of its paths that this runner's `review` names."""
    waits_for: Note | None = None
    trunk_fails: bool = False


class FinishLanding(UnderLanding):
    results: list[Result] = Field([], max_length=BATCH)


@operation(Scope.WRITE, "POST /landings/finish", tool=False)
def finish_landing(c: Change, args: FinishLanding) -> Reply:
    """Give the trunk's lease back. A patch with no result stays in line. Returns each other task's state."""
    runner = runner_of(c, args.runner_key)
    trunk = leased_trunk(c, runner, args.landing_id)
    to_land, given, states = patches_of(c, runner, trunk), set(trunk.run_ids), {}
    for result in args.results:
        if patch := to_land.pop(result.run_id, None):
            _apply(c, patch, result)
            states[task_id(patch.task)] = load_task(c, patch.task).state
    line = [each.patch for each in line_of(c, runner)]
    if given - {patch.run_id for patch in line}:  # The line has moved, which is progress for those who queue in it.
        for patch in line:
            if not patch.waits_for:
                c.update(Patch, patch, stalls_at=stall_deadline(c))
    end_lease(c, trunk)
    return {"states": states}


def _apply(c: Change, patch: Patch, result: Result) -> None:
    if result.conflicts or result.failed_check:
        failure = lean(conflicts=result.conflicts, failedCheck=result.failed_check and result.failed_check.failure())
        task = load_task(c, patch.task)
        c.update(Patch, patch, landing_failure=failure, waits_for=None)
        send_back_to_queue(c, task, latest_run(c, task), failure)
    elif result.brings_more or result.review_paths:
        _review_again(c, patch, result)
    elif (reason := TRUNK_FAILS if result.trunk_fails else result.waits_for) and reason != patch.waits_for:
        if not patch.waits_for:
            c.update(Patch, patch, stalls_at=stall_deadline(c))
        c.update(Patch, patch, waits_for=reason)
        c.event(EventType.LANDING_WAITS, patch.task, runId=patch.run_id, reason=reason)


def _review_again(c: Change, patch: Patch, result: Result) -> None:
    task, review = load_task(c, patch.task), Review()
    step = (patch.approved_step or {}).get("step")
    if wider := result.brings_more:
        require_uploaded(c, patch.run_id, wider.file_count)
        c.update(Patch, patch, base=wider.base, built_on=wider.built_on, secret_commits=wider.secret_commits)
        c.update(
            Patch, patch, file_count=wider.file_count, added=wider.added, removed=wider.removed, reviewed_head=None
        )
    review.add(Reason.BRINGS_MORE, wider, waitingStep=step)
    review.add(Reason.REVIEW_PATH, result.review_paths)
    review.add(Reason.SECRET, patch.secret_commits)
    c.update(Patch, patch, review_paths=result.review_paths or patch.review_paths, accepted_at=None, waits_for=None)
    c.update(Patch, patch, diff_replaced=False)
    open_review(c, task, latest_run(c, task), review)
    c.event(EventType.LANDING_REVIEW, task.number, runId=patch.run_id, reasons=review.reasons)


class ReplaceDiff(UnderLanding):
    run_id: Name
    first: int = Field(0, ge=0, lt=MAX_FILES)
    """How many files the earlier parts held."""
    files: list[ChangedFile] = Field(max_length=MAX_FILES)


@operation(Scope.WRITE, "POST /landings/diff", tool=False)
def replace_diff(c: Change, args: ReplaceDiff) -> Reply:
    """Send all that a patch would now bring, in parts, when that is more than was accepted."""
    runner = runner_of(c, args.runner_key)
    patch = patches_of(c, runner, leased_trunk(c, runner, args.landing_id)).get(args.run_id)
    if patch is None:
        raise landing_lost("withdrawn", "That patch no longer waits to land.")
    c.update(Patch, patch, diff_replaced=True)
    if not args.first:
        c.run(_FORGET_DIFF, run=args.run_id)
    return store_files(c, args.run_id, DiffView.WHOLE, args.first, args.files, replacing=True)
