"""Making a task's worktree ready for its command."""

import time
from dataclasses import dataclass

from app.cli.failures import Json
from app.cli.git import GitFailed, readable
from app.cli.hooks.fence import fence
from app.cli.landing.origin import fetch_commits
from app.cli.patches.commits import branch_tip, current_branch, is_ancestor, present
from app.cli.patches.reading import Reviewed
from app.cli.patches.sending import listed
from app.cli.processes.process import Launch
from app.cli.pull_requests.branch import pushed_tip
from app.cli.runner.cleanup import noting_generated
from app.cli.runner.context import Run, RunnerFault
from app.cli.runner.dependencies import merge_needed_code, missing
from app.cli.runner.preparing import check_out_submodules, copied_paths, copy_in, fetch_lfs_files, ignored_hooks
from app.cli.runner.repository import Repository
from app.cli.runner.supervising import supervise
from app.cli.runner.trunk_merging import merge_trunk
from app.cli.runner.worktrees import Worktree, open_worktree, task_of_branch

OUTPUT_CHARACTERS = 3000
# In the worktree's git folder, once `setup` has succeeded there.
_SET_UP = "dibs-set-up"


class Interrupted(Exception):
    """`setup` had to be stopped."""


@dataclass(frozen=True)
class Start:
    """How a run began, which its patch is later measured from."""

    repository: Repository
    worktree: Worktree
    starting_point: str
    excluded: list[str | None]
    """Commits that are no part of the task's own work."""
    reviewed: Reviewed | None
    briefing: Json
    """What the runner adds to the server's briefing."""
    pushed: str | None = None
    """The tip of the task's pull request."""


def prepare_run(run: Run) -> Json:
    """Tell the server that this runner has the run, and learn what code it needs."""
    reply = _all_pages(run)
    while any(each.get("patchMayFollow") for each in reply["needs"]):  # The server says so for a few seconds at most.
        time.sleep(0.25)
        reply = _all_pages(run)
    return reply


def _all_pages(run: Run) -> Json:
    reply = run.call_as_runner("/runs/prepare", leaseToken=run.token)
    needed = reply.setdefault("needs", [])
    cursor = reply.get("nextCursor")
    while cursor:
        more = run.call_as_runner("/runs/prepare", leaseToken=run.token, cursor=cursor)
        needed += more["needs"]
        cursor = more.get("nextCursor")
    return reply


def open_for(run: Run, repository: Repository, prepared: Json) -> Start:
    """The worktree, with the code of the task's earlier runs and of all that it depends on."""
    earlier, earlier_branch = prepared.get("earlier", {}), prepared.get("earlierBranch")
    try:
        starting_point = repository.starting_point()
        if repository.config.lands_at_origin:  # Runners on other machines may have pushed them.
            unmerged = [each for each in (earlier, *prepared["needs"]) if "head" in each and not each.get("merged")]
            fetch_commits(repository.root, [each["head"] for each in unmerged])
        may_have_pull_request = repository.config.land == "pull-request" and earlier and not earlier["merged"]
        pushed = pushed_tip(repository.root, run.task, earlier["head"]) if may_have_pull_request else None
        trunk = repository.trunk_tips() if repository.config.land == "off" else [starting_point]
        branch = None if _is_out_of_date(repository, earlier_branch, earlier) else earlier_branch
        worktree = open_worktree(repository, run.task, run.title, branch, earlier.get("head"), starting_point)
    except GitFailed as error:
        raise RunnerFault(f"It could not make a worktree. {error}") from error
    fence(worktree.path, run.runner.server.url, run.started)
    run.heartbeat.worktree = worktree.path
    run.call_as_runner("/runs/branch", branch=readable(worktree.branch))

    excluded: list[str | None] = [*trunk, *(each.get("head") for each in prepared["needs"])]
    if earlier.get("merged"):
        excluded.append(earlier["head"])
    # The user's own branch is where the work is headed, unless they have a task's branch checked out to review it.
    users_branch = current_branch(repository.root)
    if not task_of_branch(users_branch or "") and (
        not worktree.continues or users_branch not in (None, earlier_branch)
    ):
        excluded.append(starting_point)
    absent = []
    lacks_last_patch = earlier.get("elsewhere") and not present(repository.root, [earlier["head"]])
    if earlier_branch and (lacks_last_patch or not worktree.continues) and not earlier.get("merged"):
        message = f"An earlier run of this task left work on the branch {earlier_branch} that is not on this machine."
        absent.append(missing(run.task, "not_here", message))
    briefing = {"missingCode": absent}
    reviewed_head = prepared.get("reviewedHead")
    reviewed = Reviewed(reviewed_head, prepared.get("reviewedBuiltOn", [])) if reviewed_head else None
    return Start(repository, worktree, starting_point, excluded, reviewed, briefing, pushed)


def _is_out_of_date(repository: Repository, branch: str | None, earlier: Json) -> bool:
    """Whether this clone's copy of the task's branch lacks the patch that another clone has made since."""
    root = repository.root
    if not (branch and earlier.get("elsewhere") and present(root, [earlier["head"]])):
        return False
    tip = branch_tip(root, branch)
    return bool(tip and not is_ancestor(root, earlier["head"], tip))


def make_ready(run: Run, start: Start, needed: list[Json]) -> None:
    repository, worktree, absent = start.repository, start.worktree, start.briefing["missingCode"]
    before = worktree.head()
    if copies := [*copied_paths(repository), *ignored_hooks(repository)]:
        with noting_generated(worktree, copies):
            copy_in(repository, worktree, copies)
    follows_trunk = repository.config.land != "off" and worktree.continues
    if follows_trunk:
        absent += _follow_trunk(start)
    absent += merge_needed_code(worktree, needed)
    has_merged = bool(needed or follows_trunk) and (worktree.head() != before or worktree.is_merging())
    if worktree.is_new or has_merged:
        absent += check_out_submodules(repository, worktree) + fetch_lfs_files(worktree)
    if repository.config.setup and (has_merged or not worktree.git_path(_SET_UP).exists()):
        with noting_generated(worktree):
            _set_up(run, start, has_tasks_code=has_merged or before not in start.excluded)
    for entry in absent:
        run.say(f"lacks code. {entry['message']}")


def _follow_trunk(start: Start) -> list[Json]:
    """Returns entries for `missingCode`."""
    trunk = readable(str(start.repository.config.trunk))
    try:
        if start.pushed:
            merge_trunk(start.worktree, "its pull request", start.pushed)
        start.briefing["conflicts"] = listed(merge_trunk(start.worktree, trunk, start.starting_point))
    except GitFailed as error:
        message = f"The tip of {trunk}, commit {start.starting_point}, is not here: {str(error)[:500]}"
        return [missing(None, "merge_failed", message)]
    return []


def _set_up(run: Run, start: Start, *, has_tasks_code: bool) -> None:
    mark = start.worktree.git_path(_SET_UP)
    mark.unlink(missing_ok=True)
    for script in start.repository.config.setup:
        code, failure, output = supervise(run, Launch.of_script(script), start.worktree.path)
        output = run.clean(output, OUTPUT_CHARACTERS)
        if code is None:
            raise Interrupted(f"`setup` did not finish. {failure}")
        if code and not has_tasks_code:
            raise RunnerFault(f"`{script}` failed in a new worktree, with exit code {code}.\n\n{output}")
        if code:  # The task's own code may be the cause, and only its agent can mend that.
            start.briefing["failedSetup"] = {"command": run.redactor.text(script), "exitCode": code, "output": output}
            return
    mark.touch()
