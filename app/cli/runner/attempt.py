"""One task, from its claim to its receipt and patch, or its release."""

import time
from pathlib import Path
from threading import Event

from app.cli import private
from app.cli.agent.working import work_on
from app.cli.failures import Json, Refused
from app.cli.git import GitFailed, readable
from app.cli.hooks.fence import unfence
from app.cli.lease import GIVEN_UP, release
from app.cli.runner.cleanup import remove_if_saved
from app.cli.runner.context import Run, Runner, RunnerFault
from app.cli.runner.faults import QUICK_SECONDS, Faults, names_an_outage
from app.cli.runner.files import attach_artifacts, files_on_disk
from app.cli.runner.finishing import Finish
from app.cli.runner.heartbeat import Heartbeat
from app.cli.runner.repository import Repository
from app.cli.runner.secrets import redactor_for
from app.cli.runner.starting import Interrupted, Start, make_ready, open_for, prepare_run
from app.cli.runner.worktrees import put_on_branch
from app.cli.show import whole_task

TAIL_CHARACTERS = 3000
OUTCOME_CHARACTERS = 16_000
LISTED_COMMITS = 20
# How `supervise` begins to say why a command failed, when the runner did not stop it.
ENDED_BY_ITSELF = ("The command exited with code", "The command was ended by signal")


class Attempt:
    def __init__(self, runner: Runner, started: Json, faults: Faults) -> None:
        self.faults, self._began = faults, time.monotonic()
        self.runner, self.heartbeat = runner, Heartbeat(runner.server.url, started)
        self.run = Run(runner, started, self.heartbeat, redactor_for(runner))

    def carry_out(self) -> None:
        run, repository = self.run, self.runner.repository
        run.say(f"started: {run.title}")
        try:
            with self.runner.registration.working_on(run.id, run.started["renewEverySeconds"] / 2) as withdrawn:
                if repository:
                    # After a force-release this task's last command may still be on its way out of the worktree.
                    with private.locked(repository.task_lock(run.task)):
                        self._in_worktree(repository, withdrawn)
                else:
                    prepare_run(run)
                    failure, tail = self._work(None)
                    if self._is_left_to_complete(failure, tail):
                        self._complete(tail, None)
                    elif self.heartbeat.lost == "completed":
                        attach_artifacts(run, Path.cwd())
        except (GitFailed, Interrupted, OSError, Refused, RunnerFault) as error:
            self._give_up(f"The runner could not go on: {error}", error)
        finally:
            self.heartbeat.stop()
            run.close_log()

    def _in_worktree(self, repository: Repository, withdrawn: Event) -> None:
        run = self.run
        prepared = prepare_run(run)
        start = open_for(run, repository, prepared)
        worktree = start.worktree
        try:
            make_ready(run, start, prepared["needs"])
            self._began = time.monotonic()
            failure, tail = self._work(start)
            is_reported = self._report_branch(start)
            is_left_to_complete = self._is_left_to_complete(failure, tail)
            if is_left_to_complete or self.heartbeat.lost == "completed":
                finish = Finish(run, start)
                if is_left_to_complete:
                    self._complete(tail, finish)
                else:
                    in_patch = [file.path for file in finish.patch.files]
                    attach_artifacts(run, worktree.path, repository.subfolder, in_patch)
                self._say_result(finish, finish.check_and_send(withdrawn))
        finally:
            self.heartbeat.worktree = None
            if self.heartbeat.lost in (None, *GIVEN_UP):
                unfence(worktree.path, run.token)
        if why := remove_if_saved(repository, worktree) if is_reported else "the next run must find its branch there":
            run.say(f"kept {worktree.path}: {why}")

    def _work(self, start: Start | None) -> tuple[str | None, str]:
        """Run the command. Returns why it failed, if it did, and its last message or output."""
        run, runner, folder = self.run, self.runner, Path.cwd()
        handover = {name: run.started[name] for name in ("task", "runId", "leaseToken", "fencingToken")}
        handover["briefing"] = dict(run.started.get("briefing", {}))
        if "cut" in run.started:
            handover["text"] = run.with_retries(lambda: whole_task(runner.server, run.task))["text"]
        if start:
            handover["branch"] = readable(start.worktree.branch)
            handover["briefing"] |= {name: value for name, value in start.briefing.items() if value}
            folder = start.worktree.path / start.repository.subfolder
            folder.mkdir(parents=True, exist_ok=True)
        with files_on_disk(run) as files:
            failure, tail = work_on(run, handover | files, folder)
        return failure, run.clean(tail, TAIL_CHARACTERS if failure else OUTCOME_CHARACTERS)

    def _report_branch(self, start: Start) -> bool:
        """The command may have left its branch or reported another, and the next run must find its commits."""
        if start.worktree.is_rebasing() or (self.heartbeat.is_overdue() and not self.heartbeat.lost):
            return False
        branch = put_on_branch(start.repository, self.run.task, self.run.title, start.worktree.path)
        self.run.call_as_runner("/runs/branch", branch=readable(branch))
        return True

    def _is_left_to_complete(self, failure: str | None, tail: str) -> bool:
        """Whether the command succeeded and left its lease alone. Any other run that is still live is released."""
        run, heartbeat = self.run, self.heartbeat
        while not (lease := heartbeat.renew())["ok"] and not heartbeat.lost and run.may_retry():
            time.sleep(heartbeat.grace)
        if heartbeat.lost == "completed" or not failure:
            self.faults.succeeded(run)
        if heartbeat.lost in GIVEN_UP:
            run.say(f"{heartbeat.lost} by the command")
            # A script may release its task on any error, such as a spent quota.
            if heartbeat.lost == "released" and failure and self._may_be_runners_fault(failure, tail):
                self.faults.failed(run, failure, tail, release=lambda: None)
        elif heartbeat.lost == "forced":
            run.say("was stopped from the board")
        elif heartbeat.lost:
            run.say(f"lease lost ({heartbeat.lost}); the command is stopped")
        elif lease.get("openQuestions") or lease.get("unreadAnswers"):
            self._release("The command asked a question, and will be run again with the answer.", tail)
        elif failure and self._may_be_runners_fault(failure, tail):
            self.faults.failed(run, failure, tail, lambda: self._release(failure, tail))
        elif failure:
            self._release(failure, tail)
        else:
            return True
        return False

    def _may_be_runners_fault(self, failure: str, tail: str) -> bool:
        is_quick = time.monotonic() - self._began < QUICK_SECONDS
        return failure.startswith(ENDED_BY_ITSELF) and (is_quick or names_an_outage(tail))

    def _complete(self, tail: str, finish: Finish | None) -> None:
        commits = finish.patch.commits[-LISTED_COMMITS:] if finish else []
        unknowns = ["The command handed in no receipt: this is the last that it said."]
        if finish and finish.uncommitted:
            unknowns.append(f"Changes that are not committed remain in {finish.worktree.path}.")
        reply = self.run.call(
            "/runs/complete",
            outcome=tail or "The command succeeded and printed nothing.",
            artifacts=[{"kind": "commit", "uri": commit} for commit in commits],
            unknowns=unknowns,
            needsReview=True,
        )
        self.heartbeat.lost = "completed"
        if not finish:
            self.run.say(f"completed, and now in {reply['state']}")

    def _say_result(self, finish: Finish, reply: Json | None) -> None:
        if reply is None:
            self.run.say("was taken away by a person, so its patch was not sent")
        elif failed := next((check for check in finish.checks if not check["passed"]), None):
            excuse = " as the trunk does" if finish.trunk_fails else ""
            self.run.say(f"failed its check ({failed['command']}){excuse}, and is now in {reply['state']}")
        else:
            self.run.say(f"completed on {readable(finish.patch.branch)}, and now in {reply['state']}")

    def _give_up(self, why: str, error: Exception) -> None:
        self.heartbeat.renew()
        if self.heartbeat.lost:
            self.run.say(why)
            self.runner.registration.report(abandoned=[self.run.id])
        elif isinstance(error, Interrupted | Refused):
            self._release(why)
        else:
            is_own = isinstance(error, OSError | RunnerFault)
            summary, _, output = why.partition("\n\n")
            self.faults.failed(
                self.run, summary, self.run.clean(output, TAIL_CHARACTERS), lambda: self._release(why), is_own=is_own
            )

    def _release(self, why: str, tail: str = "") -> None:
        tail = self.run.clean(tail, TAIL_CHARACTERS)
        note = f"{self.run.redactor.text(why)[: 3900 - len(tail)]}\n\n{tail}".strip()
        try:
            self.run.with_retries(lambda: release(self.runner.server.url, self.run.token, note))
            self.run.say(f"released. {why}")
        except Refused as refusal:
            self.run.say(f"{why} It could not be released: {refusal.message}")
