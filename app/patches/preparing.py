"""What a runner asks and says about a run before its patch."""

from dataclasses import dataclass

from app.claims.rules.runs import run_under_lease
from app.core.actors import Scope
from app.core.arguments import Name, Reference, cursor_parts
from app.core.catalogue import operation
from app.core.ids import task_id
from app.core.refusals import forbidden
from app.core.replies import Reply, lean, page
from app.db.events import EventType
from app.db.tables.patches import Patch
from app.db.tables.runs import Run
from app.db.transactions import Change
from app.patches.rules.reading import latest_patch
from app.patches.senders import run_of_runner
from app.runners.keys import AsRunner, runner_of
from app.runners.naming import name_on_board

_PAGE = 200
_LISTED_UNCOMMITTED = 20
# A hook sends its patch just after the receipt, by when a waiting runner may have started a dependent task.
_HOOK_SECONDS = 3

# A task needs its dependencies and subtasks, what those need in turn, and what the tasks above any of them depend on.
_NEEDS = """
    WITH RECURSIVE reached(number, is_above) AS (
        SELECT %(task)s::int, false
        UNION SELECT step.* FROM reached, LATERAL (
            SELECT depends_on, false FROM dependencies WHERE task = reached.number AND workspace_id = %(ws)s
            UNION ALL SELECT number, false FROM tasks
            WHERE parent = reached.number AND workspace_id = %(ws)s AND NOT reached.is_above
                AND state = 'done' AND trashed_at IS NULL
            UNION ALL SELECT parent, true FROM tasks
            WHERE number = reached.number AND workspace_id = %(ws)s AND parent IS NOT NULL) step)
    SELECT t.number, coalesce(p.branch, r.branch) AS branch, p.head, p.repository, p.uncommitted,
           p.merged_at IS NOT NULL AS merged, p.merged_in, r.hook_may_send AND p.run_id IS NULL AS patch_may_follow
    FROM reached
    JOIN LATERAL (SELECT number, state FROM tasks WHERE workspace_id = %(ws)s AND number = reached.number LIMIT 1) t
        ON t.state = 'done' AND t.number > %(after)s::numeric AND NOT reached.is_above
    JOIN LATERAL (
        SELECT id, branch, hook_may_send FROM runs,
            LATERAL (SELECT runner_id IS NULL AND ending = 'completed' AND ended_at > %(just_now)s) h(hook_may_send)
        WHERE task = t.number AND workspace_id = %(ws)s AND (branch IS NOT NULL OR hook_may_send)
        ORDER BY ending = 'completed' DESC, fencing DESC LIMIT 1) r ON true
    LEFT JOIN patches p ON p.run_id = r.id
    ORDER BY t.number LIMIT %(limit)s"""
_EARLIER_BRANCH = """SELECT branch FROM runs WHERE task = %(task)s AND workspace_id = %(ws)s AND fencing < %(fencing)s
                     AND branch IS NOT NULL ORDER BY fencing DESC LIMIT 1"""
# A run that no known runner had may have been in this clone.
_MAY_HAVE_RUN_HERE_SINCE = """SELECT FROM runs r LEFT JOIN runners u ON u.id = r.runner_id
    WHERE r.task = %(task)s AND r.workspace_id = %(ws)s AND r.fencing > %(since)s AND r.fencing < %(fencing)s
        AND r.branch IS NOT NULL AND coalesce(u.clone_id, %(clone)s) = %(clone)s"""
_REVIEWED = """
    SELECT p.* FROM items i JOIN patches p ON p.run_id = i.run_id
    WHERE i.task = %(task)s AND i.workspace_id = %(ws)s AND i.kind = 'review' AND i.verdict IN ('accept', 'rework')
    ORDER BY i.seq DESC LIMIT 1"""


@dataclass(frozen=True, slots=True)
class _Needed:
    number: int
    branch: str | None
    head: str | None
    repository: str | None
    uncommitted: list[str] | None
    merged: bool
    merged_in: str | None
    patch_may_follow: bool


class PrepareRun(AsRunner):
    lease_token: Name
    run_id: Name | None = None
    cursor: Name | None = None


@operation(Scope.WRITE, "POST /runs/prepare", tool=False)
def prepare_run(c: Change, args: PrepareRun) -> Reply:
    """Tie a live run to its runner. Returns the patches that its worktree `needs`, and what earlier runs left."""
    runner, run = runner_of(c, args.runner_key), run_under_lease(c, args.lease_token, args.run_id)
    if run.runner_id not in (None, runner.id) or run.actor_id != runner.actor_id:
        raise forbidden("This run belongs to another runner or connection.", "Start a task of your own.")
    holder = name_on_board(c, runner.command)
    c.update(Run, run, runner_id=runner.id, holder=holder, awaits_patch=runner.clone_id is not None)
    if runner.clone_id is None:
        return {}
    (after,) = cursor_parts(args.cursor, int) or (0,)
    needed = c.all(_Needed, _NEEDS, task=run.task, after=after, just_now=c.after(-_HOOK_SECONDS), limit=_PAGE + 1)
    reply = page("needs", needed, _PAGE, _show_needed, lambda each: each.number)
    if run.fencing == 1 or args.cursor:
        return reply
    earlier, reviewed = latest_patch(c, run.task), c.one(Patch, _REVIEWED, task=run.task)
    return reply | lean(
        earlier=earlier and _show_earlier(c, earlier, run, runner.clone_id),
        earlierBranch=c.value(str, _EARLIER_BRANCH, task=run.task, fencing=run.fencing),
        reviewedHead=reviewed and reviewed.head,
        reviewedBuiltOn=reviewed and reviewed.built_on,
    )


def _show_earlier(c: Change, patch: Patch, run: Run, clone_id: str) -> Reply:
    """`elsewhere` says that the task has gone on in another clone, so this one's branch may be out of date."""
    is_elsewhere = patch.clone_id not in (None, clone_id) and not c.exists(
        _MAY_HAVE_RUN_HERE_SINCE, task=run.task, since=patch.fencing, fencing=run.fencing, clone=clone_id
    )
    return {"head": patch.head, "merged": patch.merged_at is not None, "elsewhere": is_elsewhere}


def _show_needed(needed: _Needed) -> Reply:
    return lean(
        id=task_id(needed.number),
        branch=needed.branch,
        head=needed.head,
        repository=None if needed.merged else needed.repository,
        uncommitted=(needed.uncommitted or [])[:_LISTED_UNCOMMITTED],
        merged=needed.merged or None,
        mergedIn=needed.merged_in,
        patchMayFollow=needed.patch_may_follow or None,
    )


class ReportBranch(AsRunner):
    run_id: Name
    branch: Reference


@operation(Scope.WRITE, "POST /runs/branch", tool=False)
def report_branch(c: Change, args: ReportBranch) -> Reply:
    """A runner says which branch a run's work is really on, even after the run has ended."""
    run = run_of_runner(c, runner_of(c, args.runner_key), args.run_id)
    if run.branch != args.branch:
        c.update(Run, run, branch=args.branch)
        c.event(EventType.PROGRESS, run.task, runId=run.id, branch=args.branch)
    return {"id": task_id(run.task), "branch": args.branch}
