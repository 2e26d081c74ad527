"""Learning that a patch is on the trunk, from a runner that saw it there or from a person."""

from dataclasses import dataclass

from pydantic import Field

from app.core.actors import Scope
from app.core.arguments import Args, Name, PageArgs, Reference, TaskId, WriteArgs
from app.core.catalogue import operation
from app.core.forges import repo_key
from app.core.ids import task_id
from app.core.refusals import invalid
from app.core.replies import Reply, lean, page
from app.db.enums import LandMode, State
from app.db.tables.patches import MAY_HAVE_LANDED, UNMERGED, Patch, Runner
from app.db.transactions import Change, Reading
from app.landing.rules.landed import record_merged
from app.landing.rules.trunks import trunk_key
from app.patches.diffs import ReadDiff, patch_to_read
from app.patches.submitting import Commit
from app.runners.keys import AsRunner, runner_of
from app.tasks.rules.loading import load_task

# A hook in a checkout with no origin can name neither, so any runner that has the commit may speak for its patch.
_OF_REPOSITORY = "(p.clone_id = %(clone)s OR p.repo_key = %(repo)s OR coalesce(p.clone_id, p.repo_key) IS NULL)"
_UNMERGED = f"""
    SELECT p.run_id, p.task, p.head,
        NOT p.superseded AND (t.state IN ('landing', 'done') OR t.approved_step IS NOT NULL) AS accepted,
        p.landing_commit IS NOT NULL AND p.stalls_at > %(now)s AS may_have_landed
    FROM patches p, LATERAL (SELECT * FROM tasks WHERE workspace_id = p.workspace_id AND number = p.task LIMIT 1) t
    WHERE p.workspace_id = %(ws)s AND p.task > %(after)s AND {_OF_REPOSITORY}
        AND ({UNMERGED} AND (t.state <> 'dropped' AND t.trashed_at IS NULL OR p.accepted_at IS NOT NULL)
            OR {MAY_HAVE_LANDED})
    ORDER BY p.task LIMIT %(limit)s"""
_REPORTED = f"""SELECT * FROM patches p WHERE run_id = ANY(%(runs)s) AND workspace_id = %(ws)s AND merged_at IS NULL
                AND {_OF_REPOSITORY} ORDER BY task"""


@dataclass(frozen=True, slots=True)
class _Unmerged:
    run_id: str
    task: int
    head: str
    accepted: bool
    may_have_landed: bool


class ListUnmerged(PageArgs):
    repository: Reference | None = None
    clone_id: Name | None = None


@operation(Scope.READ, "GET /patches/unmerged", tool=False)
def list_unmerged_patches(r: Reading, args: ListUnmerged) -> Reply:
    """The latest patches of one repository or clone that are not known to be on its trunk."""
    (after,) = args.after(int) or (0,)
    where = {"clone": args.clone_id, "repo": args.repository and repo_key(args.repository)}
    found = r.all(_Unmerged, _UNMERGED, after=min(max(after, 0), 2**31 - 1), limit=args.limit + 1, **where)
    return page("patches", found, args.limit, _show, lambda each: each.task)


def _show(patch: _Unmerged) -> Reply:
    return lean(
        id=task_id(patch.task),
        runId=patch.run_id,
        head=patch.head,
        accepted=patch.accepted or None,
        mayHaveLanded=patch.may_have_landed or None,
    )


class Merged(Args):
    run_id: Name
    commit: Commit
    """A commit of the trunk that has the patch."""


class ReportMerged(AsRunner):
    patches: list[Merged] = Field(max_length=200)


@operation(Scope.WRITE, "POST /patches/merged", tool=False)
def report_merged(c: Change, args: ReportMerged) -> Reply:
    """A runner says that it has seen these patches on the trunk."""
    runner, commits = runner_of(c, args.runner_key), {each.run_id: each.commit for each in args.patches}
    patches = c.all(Patch, _REPORTED, runs=list(commits), clone=runner.clone_id, repo=runner.repo_key)
    patches = [patch for patch in patches if _sees_its_trunk(c, runner, patch) and not _is_followed(c, patch)]
    for patch in patches:
        record_merged(c, patch, commits[patch.run_id])
    return {"merged": [task_id(patch.task) for patch in patches]}


def _is_followed(r: Reading, patch: Patch) -> bool:
    """Only GitHub can say at which head a pull request was merged, so that is left to `report_pull_request`."""
    return patch.pull_request_open or bool(patch.pull_request and load_task(r, patch.task).state == State.WAITING)


def _sees_its_trunk(r: Reading, runner: Runner, patch: Patch) -> bool:
    """A merge into somebody's local main must not finish a task that is to land at origin."""
    if patch.land == LandMode.OFF or trunk_key(patch) == trunk_key(runner):
        return True
    return load_task(r, patch.task).state == State.DONE


class MarkMerged(WriteArgs):
    id: TaskId
    run_id: Name | None = None
    """Mark the patch only if it is this run's."""


@operation(Scope.PERSON, "POST /tasks/{id}/merged", tool=False)
def mark_merged(c: Change, args: MarkMerged) -> Reply:
    """Say that a task's latest patch is on the trunk, where no runner can see that. It cannot be undone."""
    patch = patch_to_read(c, ReadDiff(id=args.id))
    if args.run_id not in (None, patch.run_id):
        raise invalid("runId", f"{task_id(patch.task)} has a newer patch than that run's.", "Look at the task again.")
    if patch.merged_at is None:
        record_merged(c, patch, None)
    return {"id": task_id(patch.task), "merged": True}
