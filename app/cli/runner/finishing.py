"""From a stopped command to a patch on the server: commit what is left, read the branch, check it, and send it."""

from pathlib import Path
from threading import Event

from app.cli.failures import Json, Refused
from app.cli.git import GitFailed, git, git_entries, readable
from app.cli.landing.origin import push_task_branch
from app.cli.patches.reading import Patch, changes_since, commits_with_secrets, read_patch, touched_between
from app.cli.patches.sending import diff_parts, listed, patch_arguments
from app.cli.pull_requests.branch import put_on_pull_request
from app.cli.runner.checking import OUTPUT_CHARACTERS, CheckInterrupted, check_result, run_checks
from app.cli.runner.cleanup import noting_generated
from app.cli.runner.config import FILE
from app.cli.runner.context import Run
from app.cli.runner.merge_watch import unmerged_patches
from app.cli.runner.preparing import copied_paths
from app.cli.runner.starting import Start
from app.cli.runner.worktrees import put_on_branch
from app.cli.streams.output import Output


class Finish:
    """The constructor reads the patch, so the command must have stopped."""

    def __init__(self, run: Run, start: Start) -> None:
        self.run, self.start = run, start
        self.repository, self.worktree = start.repository, start.worktree
        self.checks: list[Json] = []
        self.trunk_fails = False
        self._copies = copied_paths(self.repository)
        # Anything else would take the rebase's commits away from under it.
        if self.worktree.is_rebasing():
            self._fail("git rebase", "A rebase is still in progress. Finish it, or run `git rebase --abort`.")
            branch = self.worktree.branch
        else:
            branch = put_on_branch(self.repository, run.task, run.title, self.worktree.path)
            if self.repository.config.commits_leftovers:
                self._commit_leftovers()
            if start.pushed and not self.checks:
                put_on_pull_request(self.repository, self.worktree.path, run.task, start.pushed)
        self.uncommitted = self._uncommitted()
        self.patch = self._read(branch)

    def check_and_send(self, withdrawn: Event) -> Json | None:
        """The server's reply, or None if a person took the task away meanwhile."""
        run, patch, root = self.run, self.patch, self.repository.root
        self._look_for_conflict_markers()
        could_be_trunks_fault = not self.checks
        is_checked = self._check(withdrawn)
        self.trunk_fails = could_be_trunks_fault and self._failed_as_trunk_does(withdrawn)
        if withdrawn.is_set():
            return None
        reviewed = self.start.reviewed
        since = changes_since(root, patch, reviewed) if reviewed else None
        for view, files in (("whole", patch.files), ("since_review", since or [])):
            for part in diff_parts(files, view, run.redactor.text):
                run.call_as_runner("/patches/diff", **part)
        whole = self._all_that_a_push_sends()
        secret_commits = commits_with_secrets(root, whole, run.redactor.text, self._copies)
        review_paths = touched_between(root, whole.base, whole.head, [FILE, *self.repository.config.review])
        # Once pushed, a secret has left this machine, and a workflow file may run.
        if self.repository.config.lands_at_origin and patch.commits and not (secret_commits or review_paths):
            self._push()
        return run.call_as_runner(
            "/patches",
            **patch_arguments(patch, secret_commits),
            trunkFails=self.trunk_fails,
            checks=[self._cleaned(check) for check in self.checks],
            checked=is_checked,
            uncommitted=listed(self.uncommitted),
            reviewPaths=listed(review_paths),
            reviewedHead=reviewed.head if reviewed and since is not None else None,
        )

    def _failed_as_trunk_does(self, withdrawn: Event) -> bool:
        """Then the failure says nothing about this task, and its landing will check it again."""
        runner = self.run.runner
        if runner.lander is None or all(check["passed"] for check in self.checks):
            return False
        try:
            return runner.lander.fails_without(self.patch.head, [withdrawn, runner.stopping])
        except (CheckInterrupted, GitFailed, Refused):
            return False

    def _all_that_a_push_sends(self) -> Patch:
        """The patch, with any commits beneath it that origin lacks, as from a dependency that was forced to Done."""
        root, patch = self.repository.root, self.patch
        if not (self.repository.config.lands_at_origin and patch.commits):
            return patch
        unpushed = git(root, "rev-list", *patch.built_on, "--not", "--remotes=origin") if patch.built_on else ""
        return read_patch(root, patch.branch, patch.head, self.repository.trunk_tips()) if unpushed else patch

    def _push(self) -> None:
        try:
            push_task_branch(self.repository.root, self.run.task, self.patch.branch, self.patch.head)
        except GitFailed as error:
            self.run.say(f"was not pushed, so only this clone can land it. {error}")

    def _uncommitted(self) -> list[str]:
        return [path for path in self.worktree.uncommitted() if Path(path) not in self._copies]

    def _commit_leftovers(self) -> None:
        folder = self.worktree.path
        is_merging = self.worktree.is_merging()
        if not (self.worktree.uncommitted() or is_merging):
            return
        try:
            git(folder, "add", "--all")
            if self._copies:  # The task may have taken them out of .gitignore.
                git(folder, "reset", "--quiet", "--", *self._copy_pathspecs())
            if is_merging or git(folder, "diff", "--cached", "--name-only"):
                message = f"{self.run.task}: {self.run.title}\n\nThe runner committed what the agent left uncommitted."
                git(folder, "commit", "--quiet", "--file=-", stdin=message)
        except GitFailed as error:
            self._fail("git commit", f"What was left uncommitted could not be committed. {error}")
            return
        if left := self._uncommitted():
            advice = "A check must run on committed code, and these could not be committed. Commit or remove them:"
            self._fail("git commit", "\n".join([advice, *listed(left)]))

    def _read(self, branch: str) -> Patch:
        others = self.run.with_retries(lambda: unmerged_patches(self.run.runner.registration))
        accepted = [each["head"] for each in others if each.get("accepted") and each["id"] != self.run.task]
        head = self.worktree.head()
        # The command may have merged a newer trunk. If it committed on the trunk itself, that is still its work.
        trunk = [tip for tip in self.repository.trunk_tips() if tip != head]
        # Read in the user's checkout, where the task's own .gitattributes cannot make a file look binary.
        return read_patch(self.repository.root, branch, head, [*self.start.excluded, *accepted, *trunk])

    def _look_for_conflict_markers(self) -> None:
        marked = [file.path for file in self.patch.files if file.has_conflict_markers]
        # A file that is about conflict markers says so in .gitattributes, as it must for git's own check.
        if paths := [path for path in marked if not self._has_other_marker_size(path)]:
            self._fail("conflict markers", "\n".join(["These files have conflict markers left in:", *listed(paths)]))

    def _has_other_marker_size(self, path: str) -> bool:
        size = git_entries(self.worktree.path, "check-attr", "-z", "conflict-marker-size", "--", path)[2]
        return size.isdigit() and size != "7"

    def _check(self, withdrawn: Event) -> bool:
        """False if the check was cut short."""
        runner, scripts, folder = self.run.runner, self.repository.config.check, self.worktree.path
        if self.checks or not scripts:
            return True
        self.run.say(f"checking {readable(self.patch.branch)}")
        try:
            with noting_generated(self.worktree):
                output = Output(self.run.redactor, self.run.show)
                self.checks = run_checks(scripts, folder, runner.minutes, output, [withdrawn, runner.stopping])
        except CheckInterrupted:
            return False
        finally:
            self._undo_what_the_check_wrote()
        return True

    def _undo_what_the_check_wrote(self) -> None:
        """All was committed before it ran. Left there, its files would be committed with the next run's."""
        if self.worktree.uncommitted():
            git(self.worktree.path, "reset", "--quiet", "--hard")
            git(self.worktree.path, "clean", "--quiet", "--force", "-d", "--", ".", *self._copy_pathspecs("exclude,"))

    def _copy_pathspecs(self, magic: str = "") -> list[str]:
        return [f":({magic}literal){path}" for path in self._copies]

    def _fail(self, command: str, output: str) -> None:
        self.checks.append(check_result(command, passed=False, output=output))

    def _cleaned(self, check: Json) -> Json:
        command = self.run.redactor.text(check["command"])[:1000]
        return check | {"command": command, "output": self.run.clean(check["output"], OUTPUT_CHARACTERS)}
