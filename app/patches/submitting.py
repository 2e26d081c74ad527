"""Taking a run's patch."""

from typing import Annotated

from pydantic import Field, StringConstraints

from app.core.actors import Scope
from app.core.arguments import Args, Reference, text
from app.core.catalogue import operation
from app.core.forges import repo_key
from app.core.ids import task_id
from app.core.refusals import invalid
from app.core.replies import Reply, lean
from app.db.enums import LandMode, State
from app.db.events import EventType
from app.db.tables.patches import Patch, Runner
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change
from app.inbox.rules.alerts import raise_alert
from app.patches.diffs import MAX_FILES, Count, FilePath
from app.patches.rules.outcomes import go_on_with, must_be_seen_now
from app.patches.rules.reading import latest_patch
from app.patches.rules.waiting import is_waiting_for_patch
from app.patches.senders import FromSender, completed_run, too_late
from app.tasks.rules.loading import load_task
from app.tasks.rules.references import repo_columns

Commit = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]
Commits = Annotated[list[Commit], Field(max_length=100)]
Paths = Annotated[list[FilePath], Field(max_length=100)]

_UPLOADED = "SELECT count(*) FROM patch_files WHERE run_id = %(run)s AND view = 'whole'"


class CheckResult(Args):
    command: Annotated[str, text(1000)]
    passed: bool
    exit_code: int | None = Field(None, ge=-255, le=255)
    seconds: float | None = Field(None, ge=0)
    output: Annotated[str, StringConstraints(max_length=10_000)] = ""

    def failure(self) -> Reply:
        return lean(command=self.command, exitCode=self.exit_code, output=self.output)


class SubmitPatch(FromSender):
    branch: Reference
    base: Commit
    head: Commit
    built_on: Commits | None = None
    """The latest commits that `head` has and the diff leaves out."""
    file_count: Count = 0
    added: Count = 0
    removed: Count = 0
    checks: list[CheckResult] | None = Field(None, max_length=100)
    checked: bool = True
    """False if the check was cut short."""
    trunk_fails: bool = False
    """The check fails without this patch too, so its failure does not count."""
    uncommitted: Paths | None = None
    review_paths: Paths | None = None
    """Those of its paths that need a person."""
    secret_commits: Commits | None = None
    reviewed_head: Commit | None = None
    """Where its since_review diff starts."""
    repository: Reference | None = None
    """From a hook. A runner has given its own."""


@operation(Scope.WRITE, "POST /patches", tool=False)
def submit_patch(c: Change, args: SubmitPatch) -> Reply:
    """Send the patch of a completed run, after its diff. A task that is `verifying` under a runner then moves on."""
    run, runner = completed_run(c, args)
    task, earlier = load_task(c, run.task), latest_patch(c, run.task)
    if earlier and earlier.run_id == run.id and earlier.head == args.head:  # The same call again.
        return {"id": task_id(task.number), "state": task.state}
    if (earlier and earlier.fencing >= run.fencing) or (runner and not is_waiting_for_patch(task, run)):
        raise too_late(run)
    if args.checks and not runner:
        raise invalid("checks", "Only a runner reports checks.", "Say what you checked in the receipt's claims.")
    require_uploaded(c, run.id, args.file_count)

    if earlier:
        c.update(Patch, earlier, superseded=True)
    patch = _insert(c, run, runner, args, earlier)
    c.update(Run, run, branch=patch.branch)
    c.event(EventType.PATCHED, task.number, runId=run.id, branch=patch.branch, head=patch.head, files=patch.file_count)
    if runner:
        was_accepted = bool(run.step and earlier and earlier.head == patch.head)
        go_on_with(c, task, run, patch, checked=args.checked, was_accepted=was_accepted)
    elif patch.secret_commits and task.state != State.REVIEW:
        _report_secret(c, task, patch)
    return {"id": task_id(task.number), "state": task.state}


def _report_secret(c: Change, task: Task, patch: Patch) -> None:
    """A hook's patch comes after its task has moved on, so no review will show this."""
    name, commits = task_id(task.number), ", ".join(commit[:12] for commit in patch.secret_commits)
    message = (
        f"{name} ({task.title}) was completed with a secret in {commits}, on {patch.branch}. "
        "Remove it from those commits before they are pushed, or replace the secret."
    )
    raise_alert(c, key=f"secret {patch.run_id}", title=f"A commit for {name} holds a secret", message=message)


def require_uploaded(c: Change, run_id: str, file_count: int) -> None:
    if (uploaded := c.count(_UPLOADED, run=run_id)) != min(file_count, MAX_FILES):
        message = f"fileCount is {file_count}, but {uploaded} files were uploaded."
        raise invalid("fileCount", message, "Send every file with upload_diff first.")


def _insert(c: Change, run: Run, runner: Runner | None, args: SubmitPatch, earlier: Patch | None) -> Patch:
    repository = runner.repository if runner else repo_columns(args.repository)["repo"]
    checks = args.checks or []
    is_excused = args.trunk_fails and runner is not None and runner.land != LandMode.OFF
    has_nothing_to_merge = not (args.file_count or args.uncommitted)
    merged_before = earlier if earlier and (has_nothing_to_merge or earlier.head == args.head) else None
    return c.insert(
        Patch,
        run_id=run.id,
        workspace_id=run.workspace_id,
        task=run.task,
        fencing=run.fencing,
        created_at=c.now,
        runner=f"{runner.name} on {runner.machine}" if runner else None,
        clone_id=runner.clone_id if runner else None,
        repository=repository,
        repo_key=repository and repo_key(repository),
        trunk=runner.trunk if runner else None,
        land=runner.land if runner else LandMode.OFF,
        branch=args.branch,
        base=args.base,
        head=args.head,
        built_on=args.built_on,
        file_count=args.file_count,
        added=args.added,
        removed=args.removed,
        reviewed_head=args.reviewed_head,
        checks=[{"type": "command", **each.model_dump(by_alias=True, exclude_none=True)} for each in checks] or None,
        uncommitted=args.uncommitted or [],
        review_paths=args.review_paths or [],
        secret_commits=args.secret_commits or [],
        sent_back=not all(each.passed for each in checks) and not (is_excused or must_be_seen_now(run)),
        trunk_failed=is_excused,
        merged_at=c.now if has_nothing_to_merge else merged_before.merged_at if merged_before else None,
        merged_in=merged_before.merged_in if merged_before else None,
    )
