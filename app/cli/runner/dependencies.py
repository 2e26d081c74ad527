"""Merging the code of a task's dependencies and subtasks into its worktree, and saying exactly what is missing."""

from app.cli.failures import Json
from app.cli.git import GitFailed, ask_git, git, readable
from app.cli.patches.commits import branch_tip, independent, merged_at, not_contained, present, try_merge
from app.cli.runner.worktrees import Worktree

_LISTED_PATHS = 20


def missing(task: str | None, reason: str, message: str, paths: list[str] | None = None) -> Json:
    """An entry of `briefing.missingCode`."""
    entry = {"id": task, "reason": reason, "message": message, "paths": list(map(readable, paths or []))}
    return {name: value[:_LISTED_PATHS] if name == "paths" else value for name, value in entry.items() if value}


def merge_needed_code(worktree: Worktree, needed: list[Json]) -> list[Json]:
    """`needed` is the server's list of finished tasks that this one builds on. Returns what could not be had."""
    if not needed:
        return []
    folder = worktree.path
    here = present(folder, (each.get(name) for each in needed for name in ("head", "mergedIn")))
    # A merge of the trunk that has stopped at a conflict has brought the trunk's code all the same.
    tips = ["HEAD", "MERGE_HEAD"] if worktree.is_merging() else ["HEAD"]
    lacking = not_contained(folder, here, tips)
    unmerged = {each["head"]: each for each in needed if each.get("head") in lacking and not each.get("merged")}
    failures: dict[str, Json | None] = {}
    # The latest patches contain those that they were built on. If one conflicts, the earlier ones are still tried.
    while waiting := [head for head in unmerged if head in lacking and head not in failures]:
        for head in independent(folder, waiting):
            failures[head] = _merge(worktree, unmerged[head])
        lacking = not_contained(folder, lacking, tips)

    entries = []
    for each in needed:
        if "head" not in each:
            entries.append(_without_patch(worktree, each))
        elif each["head"] not in here - lacking and each.get("mergedIn") not in here - lacking:
            entries.append(failures[each["head"]] if each["head"] in failures else _absent(worktree, each, here))
        if each.get("uncommitted"):
            message = f"{each['id']} left changes that were never committed, so they are not here."
            entries.append(missing(each["id"], "uncommitted", message, each["uncommitted"]))
    return list(filter(None, entries))


def _merge(worktree: Worktree, patch: Json) -> Json | None:
    task, head, folder = patch["id"], patch["head"], worktree.path
    if merged_at(folder, head, "HEAD"):  # Squashed, and no runner has told the server yet.
        return None
    if conflicts := try_merge(folder, "HEAD", head).conflicts:
        message = f"The code of {task} conflicts with the code here. Run `git merge {head}` and resolve it."
        return missing(task, "conflict", message, conflicts)
    was_merging = worktree.is_merging()
    try:
        title = f"Merge {task} ({patch['branch']})"
        git(folder, "merge", "--quiet", "--ff", "--no-edit", "--no-overwrite-ignore", "--message", title, head)
    except GitFailed as error:
        if not was_merging:
            ask_git(folder, "merge", "--abort")
        return missing(task, "merge_failed", f"The code of {task}, commit {head}, is not here: {str(error)[:500]}")
    return None


def _absent(worktree: Worktree, patch: Json, here: set[str]) -> Json | None:
    task, head = patch["id"], patch["head"]
    if not patch.get("merged"):
        where = f"commit {head} on the branch {patch['branch']} of {patch.get('repository', 'another clone')}"
        return missing(task, "not_here", f"The code of {task} is not on this machine: it is {where}.")
    # A person marked it as merged, so there is no commit, and their merge may have changed the code.
    if "mergedIn" not in patch or (head in here and merged_at(worktree.path, head, "HEAD")):
        return None
    message = f"The code of {task} is on the trunk as of commit {patch['mergedIn']}, which this branch does not have."
    return missing(task, "behind_trunk", message)


def _without_patch(worktree: Worktree, finished: Json) -> Json | None:
    """Its run named a branch, but no runner or hook read that branch, so nothing says which commit was accepted."""
    task, branch = finished["id"], finished["branch"]
    if (tip := branch_tip(worktree.path, branch)) is None:
        return missing(task, "not_here", f"{task} reported the branch {branch}, which is not on this machine.")
    if merged_at(worktree.path, tip, "HEAD"):
        return None
    return missing(task, "no_patch", f"{task} left no patch, so its branch {branch} was not merged in.")
