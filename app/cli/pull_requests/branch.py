"""Keeping a task's new work on top of its pushed branch, to update its pull request with no force-push."""

from pathlib import Path

from app.cli.git import GitFailed, ask_git, git
from app.cli.landing.origin import branch_tips, fetch_commits
from app.cli.patches.commits import independent, is_ancestor
from app.cli.runner.repository import Repository

_MERGE = ("merge", "--quiet", "--no-ff", "--commit", "--no-squash")


def pushed_tip(root: Path, task: str, earlier_head: str) -> str | None:
    """The task's last patch as origin has it, with any commits that people have added to its pull request."""
    tips = fetch_commits(root, branch_tips(root, f"dibs/{task}", f"dibs/{task}-*"))
    return next(iter(independent(root, sorted(tip for tip in tips if is_ancestor(root, earlier_head, tip)))), None)


def put_on_pull_request(repository: Repository, folder: Path, task: str, pushed: str) -> None:
    """Put a run's work on top of its pull request, whose tip was `pushed` when the run started.

    Where that cannot be done, a new pull request replaces the old one.
    """
    try:
        _rejoin(folder, task, pushed)
        added = pushed_tip(repository.root, task, pushed) if is_ancestor(folder, pushed, "HEAD") else None
        # The command may itself have pushed a commit, and then amended it.
        if added and not is_ancestor(folder, added, "HEAD") and added not in git(folder, "rev-list", "-g", "HEAD"):
            repository.starting_point()  # "Update branch" adds commits of the trunk, which are no part of the patch.
            message = f"{task}: Merge the commits that were added to its pull request"
            git(folder, *_MERGE, "--no-overwrite-ignore", "--message", message, added)
    except GitFailed:
        ask_git(folder, "merge", "--abort")


def _rejoin(folder: Path, task: str, pushed: str) -> None:
    """After an amend or a rebase, make the pushed commits ancestors again. No file changes."""
    left_behind = git(folder, "rev-list", pushed, "^HEAD")
    other_branches = [f"--exclude=dibs/{task}", f"--exclude=dibs/{task}-*", "--branches"]
    other_branches += [f"--exclude=origin/dibs/{task}", f"--exclude=origin/dibs/{task}-*", "--remotes"]
    # Another task's commits, once rebased away, must not come back as ancestors: they would count as merged.
    if left_behind and left_behind == git(folder, "rev-list", pushed, "^HEAD", "--not", *other_branches):
        message = f"{task}: Replace the commits that were pushed before"
        git(folder, *_MERGE, "--strategy=ours", "--message", message, pushed)
