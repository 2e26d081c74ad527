"""Questions about commits. None of these touches a worktree or moves a branch."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from app.cli.git import GitFailed, ask_git, git, run_git

_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# How many commits of the trunk are tried as the squash of one patch.
_SQUASH_CANDIDATES = 30
# For commits that exist only to be compared with, so that they need no identity or signature of the user's.
_NOBODY = ("-c", "user.name=Dibs", "-c", "user.email=dibs@localhost")


class Merge(NamedTuple):
    tree: str
    """Where files conflict, it has them with their markers."""
    conflicts: list[str]


def commit_of(folder: Path, ref: str) -> str | None:
    return ask_git(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def branch_tip(folder: Path, branch: str) -> str | None:
    """Here, or else at origin. The name may come from an agent, so it reaches git only as part of an exact ref."""
    for ref in (f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"):
        if tip := ask_git(folder, "show-ref", "--verify", "--hash", ref):
            return tip
    return None


def current_branch(folder: Path) -> str | None:
    ref = ask_git(folder, "symbolic-ref", "--quiet", "HEAD")
    return ref and ref.removeprefix("refs/heads/")


def default_branch(folder: Path) -> str | None:
    ref = ask_git(folder, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    return ref and ref.removeprefix("refs/remotes/origin/")


def origin_url(folder: Path) -> str | None:
    url = ask_git(folder, "config", "--get", "remote.origin.url")
    return url and without_credentials(url)


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@", "", url)


def present(folder: Path, commits: Iterable[str | None]) -> set[str]:
    """Those of these hashes that this repository has."""
    asked = "".join(f"{commit}\n" for commit in commits if commit and _HASH.fullmatch(commit))
    found = git(folder, "cat-file", "--batch-check=%(objectname) %(objecttype)", stdin=asked) if asked else ""
    return {line.split()[0] for line in found.splitlines() if line.endswith(" commit")}


def revision_range(heads: Iterable[str], excluded: Iterable[str]) -> str:
    """For `--stdin`, which takes any number of them."""
    return "".join([*(f"{head}\n" for head in heads), *(f"^{commit}\n" for commit in excluded)])


def not_contained(folder: Path, commits: set[str], tips: Iterable[str]) -> set[str]:
    """Those of `commits` that are an ancestor of none of `tips`."""
    if not commits:
        return set()
    return commits & set(git(folder, "rev-list", "--stdin", stdin=revision_range(commits, tips)).split())


def is_ancestor(folder: Path, commit: str, of: str) -> bool:
    return run_git(folder, "merge-base", "--is-ancestor", commit, of).returncode == 0


def fork_point(folder: Path, head: str, tip: str) -> str | None:
    return ask_git(folder, "merge-base", head, tip)


def independent(folder: Path, commits: Iterable[str]) -> list[str]:
    """Less those that another of them contains, in the order given."""
    given = list(dict.fromkeys(commits))
    kept = git(folder, "merge-base", "--independent", *given).split() if len(given) > 1 else given
    return [commit for commit in given if commit in kept]


def try_merge(folder: Path, ours: str, theirs: str) -> Merge:
    options = ("--write-tree", "-z", "--name-only", "--no-messages", "--allow-unrelated-histories")
    done = run_git(folder, "merge-tree", *options, ours, theirs)
    if done.returncode > 1 or not done.stdout:
        raise GitFailed(f"git merge-tree failed: {done.stderr.decode(errors='replace').strip()}")
    tree, *conflicts = os.fsdecode(done.stdout).split("\0")[:-1]
    # A conflict over a renamed folder names no file.
    return Merge(tree, conflicts or ["."] * done.returncode)


def combined(folder: Path, commits: list[str]) -> str:
    """One commit with the code of them all, on no branch. Conflicts stay marked, so a diff shows their resolution."""
    result, *others = commits
    for other in others:
        tree = try_merge(folder, result, other).tree
        parents = ("-p", result, "-p", other)
        result = git(folder, *_NOBODY, "commit-tree", "--no-gpg-sign", "-m", "The base of a patch", *parents, tree)
    return result


def merged_at(folder: Path, head: str, tip: str, searched: str | None = None) -> str | None:
    """A commit of `tip`'s history that has all of `head`'s changes, whether by a merge, a rebase or a squash.

    `searched` is an earlier tip that did not have them.
    """
    if is_ancestor(folder, head, tip):
        return head
    merge = try_merge(folder, tip, head)
    if not merge.conflicts and merge.tree != tree_of(folder, tip):
        return None
    # The same lines may have been changed again since the squash, so the trunk is tried as it was before.
    paths = [f":(literal){path}" for path in merge.conflicts[:100]]
    since = [f"^{commit}" for commit in (head, searched) if commit]
    history = git(folder, "rev-list", "--first-parent", "--reverse", tip, *since, "--", *paths).split()
    for commit in history[:_SQUASH_CANDIDATES] if merge.conflicts else [tip]:
        if try_merge(folder, commit, head) == Merge(tree_of(folder, commit), []):
            return commit
    return None


def tree_of(folder: Path, commit: str) -> str:
    return git(folder, "rev-parse", f"{commit}^{{tree}}")
