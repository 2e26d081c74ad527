"""Bringing a task's earlier work up to date with the trunk that it is to land on."""

from app.cli.git import GitFailed, git, git_entries
from app.cli.patches.commits import is_ancestor
from app.cli.runner.worktrees import Worktree


def merge_trunk(worktree: Worktree, trunk: str, tip: str) -> list[str]:
    """As far as it goes. Returns the paths that conflict, which are left marked for the agent."""
    folder = worktree.path
    if not (worktree.is_merging() or worktree.is_rebasing() or is_ancestor(folder, tip, "HEAD")):
        options = ("--quiet", "--ff", "--commit", "--no-squash", "--no-edit", "--no-overwrite-ignore")
        try:
            git(folder, "merge", *options, "--message", f"Merge {trunk} into {worktree.branch}", tip)
        except GitFailed:
            if not worktree.is_merging():
                raise
    return git_entries(folder, "diff", "--name-only", "-z", "--diff-filter=U")
