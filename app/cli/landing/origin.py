"""Fetching from origin and pushing to it. Nothing here can remove a commit from origin."""

import re
from collections.abc import Iterable
from pathlib import Path

from app.cli import private
from app.cli.git import GitFailed, git
from app.cli.patches.commits import not_contained, present

# A remote that has stopped answering must not hold a trunk's lease for ever.
_SECONDS = 900
_SECONDS_AT_START = 20
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc", "origin")


def ask_default_branch(root: Path) -> str | None:
    """For a repository that was pushed to origin and not cloned from it, and so has no `origin/HEAD`."""
    listed = git(root, "ls-remote", "--symref", "origin", "HEAD", seconds=_SECONDS_AT_START)
    found = re.search(r"^ref: refs/heads/(.+)\tHEAD$", listed, re.MULTILINE)
    return found[1] if found else None


def fetch_branch(root: Path, branch: str) -> str:
    """Origin's tip of the branch, now."""
    ref = f"refs/remotes/origin/{branch}"
    with private.locked(root / ".dibs" / "fetch.lock"):
        try:
            git(root, *_FETCH, f"+refs/heads/{branch}:{ref}", seconds=_SECONDS)
        except GitFailed as error:
            if ref not in str(error):
                raise
            # A push, or the user's own fetch, was moving the same ref.
            git(root, *_FETCH, f"+refs/heads/{branch}:{ref}", seconds=_SECONDS)
        return git(root, "show-ref", "--verify", "--hash", ref)


def fetch_commits(root: Path, commits: list[str]) -> set[str]:
    """Those of these commits that are here, once origin has been asked for the rest."""
    for commit in set(commits) - present(root, commits):
        if re.fullmatch(r"[0-9a-f]+", commit) and not present(root, [commit]):
            try:
                git(root, *_FETCH, commit, seconds=_SECONDS)
            except GitFailed:  # It was not pushed, and the caller says what is missing.
                continue
    return present(root, commits)


def branch_tips(root: Path, *patterns: str) -> list[str]:
    """Of origin's branches that match, now."""
    return list(_tips_by_ref(root, patterns).values())


def _tips_by_ref(root: Path, patterns: Iterable[str]) -> dict[str, str]:
    listed = git(root, "ls-remote", "origin", *(f"refs/heads/{each}" for each in patterns), seconds=_SECONDS)
    return {ref: tip for tip, ref in (line.split("\t") for line in listed.split("\n") if line)}


def delete_landed_branches(root: Path, tasks: list[str], trunk: str, trunk_tip: str) -> None:
    """Those of these tasks' branches at origin whose every commit is on the trunk."""
    tips = _tips_by_ref(root, [f"dibs/{task}-*" for task in tasks] + [f"dibs/{task}" for task in tasks])
    here = present(root, tips.values())
    on_trunk = here - not_contained(root, here, [trunk_tip])
    if landed := {ref: tip for ref, tip in tips.items() if tip in on_trunk and ref != f"refs/heads/{trunk}"}:
        # This is git's only way to delete a branch on condition that nobody has pushed to it since it was listed.
        unmoved = (f"--force-with-lease={ref}:{tip}" for ref, tip in landed.items())
        git(root, "push", "--quiet", "--no-follow-tags", "--delete", *unmoved, "origin", *landed, seconds=_SECONDS)


def push(root: Path, commit: str, branch: str, *, from_worktree: Path | None = None) -> None:
    # Git would look for an origin such as ../shop.git beside the worktree.
    relative = [url for url in git(root, "remote", "get-url", "--push", "--all", "origin").split("\n") if url[0] == "."]
    anchored = [word for url in relative for word in ("-c", f"url.{root / url}.insteadOf={url}")]
    arguments = ("push", "--quiet", "--no-follow-tags", "origin", f"{commit}:refs/heads/{branch}")
    git(from_worktree or root, *anchored, *arguments, seconds=_SECONDS)


def push_task_branch(root: Path, task: str, branch: str, head: str) -> str:
    """Returns its name at origin, which is always one of the task's own, so no branch of a person's is moved."""
    try:
        push(root, head, name := branch if re.match(rf"dibs/{task}(-|$)", branch) else f"dibs/{task}")
        return name
    except GitFailed as error:  # Its agent may have rewritten commits that were pushed before.
        if "[rejected]" not in str(error):
            raise
    push(root, head, fresh := f"dibs/{task}-{head[:12]}")
    return fresh
