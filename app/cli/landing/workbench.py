"""The lander's own worktree, where it merges patches and runs the check."""

import fcntl
import hashlib
import shutil
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from threading import Event, RLock
from typing import IO

from app.cli import private
from app.cli.failures import Json
from app.cli.git import GitFailed, ask_git, git, git_entries, run_git
from app.cli.patches.commits import tree_of
from app.cli.runner.checking import check_result, run_checks
from app.cli.runner.cleanup import is_cache
from app.cli.runner.preparing import check_out_submodules, copied_paths, copy_in, fetch_lfs_files, ignored_hooks
from app.cli.runner.repository import Repository
from app.cli.runner.worktrees import Worktree
from app.cli.streams.output import Output

_REMEMBERED_TREES = 500
_MERGE = ("merge", "--quiet", "--no-ff", "--commit", "--no-squash", "--no-edit", "--no-log", "--no-autostash")


class Conflict(Exception):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


class Workbench:
    """It is made when first needed, and kept until `close`, so that `setup` has little to do each time."""

    def __init__(self, repository: Repository, minutes: float, output: Output) -> None:
        self._repository, self._minutes, self._output = repository, minutes, output
        self.in_use = RLock()
        self._worktree: Worktree | None = None
        self._claim: IO[str] | None = None
        self._is_set_up = False
        self._passed = repository.worktrees / "passed-trees.json"
        self.failures: dict[str, Json] = {}
        """By tree. A check can fail by chance, so whoever uses the workbench decides when to forget these."""

    def check_out(self, commit: str) -> Path:
        """Whatever a check or a failed merge left is undone. Ignored files stay."""
        if self._worktree is None or not (self._worktree.path / ".git").exists():
            self._worktree = self._open(commit)
        else:
            git(self._worktree.path, "checkout", "--quiet", "--force", "--detach", commit)
            git(self._worktree.path, "clean", "--quiet", "-ffd")
        copies = [*copied_paths(self._repository), *ignored_hooks(self._repository)]
        copy_in(self._repository, self._worktree, copies)
        return self._worktree.path

    def merge(self, onto: str, head: str, message: str, stop_on: Sequence[Event]) -> str:
        """One merge commit, made as the user would make it: with their identity, signing, drivers and hooks."""
        folder = self._worktree.path if self._is_clean_at(onto) and self._worktree else self.check_out(onto)
        try:
            git(folder, *_MERGE, "--no-rerere-autoupdate", "--message", message, head)
        except GitFailed:
            if conflicts := git_entries(folder, "diff", "--name-only", "-z", "--diff-filter=U"):
                raise Conflict(conflicts) from None
            if self._is_set_up or not self._repository.config.setup:
                raise
            # A hook may need what `setup` installs.
            self._run(self._repository.config.setup, self.check_out(onto), stop_on)
            return self.merge(onto, head, message, stop_on)
        commit, *parents = git(folder, "rev-list", "--parents", "-1", "HEAD").split()
        if parents != [onto, head]:
            raise GitFailed("git merge made no merge commit of the trunk and the patch. A hook may have changed it.")
        return commit

    def failure_at(self, commit: str, stop_on: Sequence[Event]) -> Json | None:
        """The check that fails on this commit, if one does. A tree that passed is not checked again."""
        config, tree = self._repository.config, tree_of(self._repository.root, commit)
        key = hashlib.sha256(repr((tree, config.setup, config.check)).encode()).hexdigest()[:32]
        if not config.check or key in private.read(self._passed):
            return None
        if tree not in self.failures:
            self._remove_build_output()
            folder = self.check_out(commit)
            failure = self._fill_in() or self._run([*config.setup, *config.check], folder, stop_on)
            if failure is None:
                private.write(self._passed, [*private.read(self._passed), key][-_REMEMBERED_TREES:])
                return None
            self.failures[tree] = failure
        return self.failures[tree]

    def close(self) -> None:
        with self.in_use:
            if self._worktree:
                self._remove(self._worktree.path)
            if self._claim:
                self._claim.close()
            self._worktree = self._claim = None

    def _remove_build_output(self) -> None:
        """What was built from other code could pass or fail the next check. Caches and copied folders stay."""
        worktree = self._worktree
        if worktree is None or not (worktree.path / ".git").exists():
            return
        copied = copied_paths(self._repository)
        for name in worktree.ignored():
            path = worktree.path / name
            # A folder that holds nothing but `__pycache__` can still be imported as a package.
            if is_cache(worktree, name) and path.name != "__pycache__":
                continue
            if path.is_symlink() or not path.is_dir():
                path.unlink()
            elif Path(name) not in copied:
                shutil.rmtree(path)

    def _is_clean_at(self, commit: str) -> bool:
        worktree = self._worktree
        if worktree is None or not (worktree.path / ".git").exists():
            return False
        status = git(worktree.path, "status", "--porcelain=v2", "--branch", "--untracked-files=normal").splitlines()
        is_merging = ask_git(worktree.path, "rev-parse", "--quiet", "--verify", "MERGE_HEAD")
        return status == [f"# branch.oid {commit}", "# branch.head (detached)"] and not is_merging

    def _run(self, scripts: Sequence[str], folder: Path, stop_on: Sequence[Event]) -> Json | None:
        results = run_checks(scripts, folder, self._minutes, self._output, stop_on)
        self._is_set_up = True
        return next((each for each in results if not each["passed"]), None)

    def _fill_in(self) -> Json | None:
        assert self._worktree
        absent = check_out_submodules(self._repository, self._worktree) + fetch_lfs_files(self._worktree)
        return check_result(absent[0]["reason"], passed=False, output=absent[0]["message"]) if absent else None

    def _open(self, commit: str) -> Worktree:
        path = self._claim_a_folder()
        self._remove(path)  # A lander that was killed leaves its worktree, perhaps in mid-merge.
        with private.locked(self._repository.worktrees_lock):
            git(self._repository.root, "worktree", "add", "--quiet", "--force", "--detach", "--", str(path), commit)
        self._is_set_up = False
        return Worktree(path, "HEAD", is_new=True, continues=False)

    def _claim_a_folder(self) -> Path:
        """Each process has its own, so one that has lost its lease cannot disturb the next."""
        if self._claim:
            self._claim.close()
        for number in count(1):
            self._claim = (self._repository.worktrees / f"landing-{number}.lock").open("a")
            try:
                fcntl.flock(self._claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                self._claim.close()
        return self._repository.worktrees / f"landing-{number}"

    def _remove(self, path: Path) -> None:
        with private.locked(self._repository.worktrees_lock):
            shutil.rmtree(path, ignore_errors=True)
            run_git(self._repository.root, "worktree", "remove", "--force", "--force", str(path))
