"""The client's commands, each as a new process in an empty home."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks.scale.patches import patched_task
from benchmarks.scale.visit import Case, Growth, Visit, Who

DIBS = str(Path(sys.executable).with_name("dibs"))
COMMAND_MS = 300
HOOK_MS = 100


@dataclass(frozen=True)
class Shell:
    v: Visit
    home: Path

    def environment(self, by: Who | None = None) -> dict[str, str]:
        token = (by or self.v.agent).token
        return {"PATH": "/usr/bin:/bin", "HOME": str(self.home), "DIBS_URL": self.v.url, "DIBS_TOKEN": token}

    def __call__(
        self, *words: str, shows: str = "", by: Who | None = None, stdin: str = "", case: Case | None = None
    ) -> str:
        with self.v.measure(case or Case("Command", f"dibs {words[0]}", limit_ms=COMMAND_MS)):
            ran = subprocess.run(
                [DIBS, *words], env=self.environment(by), cwd=self.home, input=stdin, text=True, capture_output=True
            )
        assert ran.returncode == 0 and shows in ran.stdout, f"dibs {words[0]}: {ran.stdout}{ran.stderr}"
        self.v.reached.add(f"dibs {words[0]}")
        return ran.stdout


def planning(dibs: Shell) -> None:
    dibs("add", "A task from the terminal", shows="T-")
    dibs("list", shows="T-")
    dibs("show", "T-11", shows="T-11")
    dibs("list", "--since", "1h", shows="T-", case=Case("Command", "dibs list", "since", Growth.WITH_WORK, COMMAND_MS))
    for option in (("--not-before", "2090-01-31"), ("--repeat", "@yearly")):
        case = Case("Command", "dibs add", option[0], limit_ms=COMMAND_MS)
        dibs("add", "A task for later", *option, shows="T-", by=dibs.v.owner, case=case)
    dibs("call", "whoami", shows="Agent 1")
    watch = [DIBS, "watch", "--after", "0"]
    with dibs.v.measure(Case("Command", "dibs watch", "to its first line", limit_ms=COMMAND_MS)):
        watching = subprocess.Popen(watch, env=dibs.environment(), stdout=subprocess.PIPE)
        first = watching.stdout and watching.stdout.readline()
    with watching:
        watching.terminate()
    assert first, "dibs watch printed nothing."
    dibs.v.reached.add("dibs watch")


def working(dibs: Shell) -> None:
    v, task = dibs.v, dibs.v.task(needsReview=True)
    lease = ("--lease", json.loads(dibs("start", task, "--json"))["leaseToken"])
    dibs("ask", "Which one?", *lease)
    dibs("inbox", shows="Which one?", by=v.owner)
    dibs("answer", task, "The first.", by=v.owner)
    dibs("progress", "Halfway.", *lease, shows="The first.")
    dibs("complete", "Done.", *lease)
    dibs("rework", task, "Again.", by=v.owner)
    dibs("release", "--lease", v.arrange("start_task", id=task)["leaseToken"])
    v.arrange("complete_task", leaseToken=v.arrange("start_task", id=task)["leaseToken"], outcome="Done.")
    dibs("accept", task, by=v.owner)
    dibs("send-back", task, "Once more.", by=v.owner)
    v.arrange("trash_task", by=v.owner, id=task)
    dibs("diff", patched_task(v), shows="+New")
    task = v.task(columnId="Todo", labels=["runner"])
    dibs("run", "--once", "--label", "runner", "--", "echo", "Done.")
    dibs("logs", task, shows="Done.")
    (review,) = v.arrange("fetch", id=task)["waitingOn"]
    v.arrange("resolve_item", itemId=review["itemId"], verdict="accept")


def watching_over(dibs: Shell) -> None:
    v, task = dibs.v, dibs.v.task()
    v.arrange("start_task", id=task)
    dibs("pause", shows="paused", by=v.owner)
    dibs("runners", shows="paused")
    dibs("resume", by=v.owner)
    dibs("stop", task, "Wrong task.", shows="backlog", by=v.owner)
    v.arrange("trash_task", by=v.owner, id=task)


def files(dibs: Shell) -> None:
    (dibs.home / "report.md").write_text("All is well today.\n" * 1000)
    attached = json.loads(dibs("attach", "report.md", "--task", dibs.v.task(), "--json"))
    dibs("download", attached["file"]["id"], shows="All is well")


def setting_up(dibs: Shell) -> None:
    dibs("login", dibs.v.url, "--token", "-", stdin=dibs.v.agent.token)
    dibs("connect", "cursor")
    dibs("doctor")
    git = ["git", "-C", str(dibs.home), "-c", "user.name=Owner", "-c", "user.email=owner@example.com"]
    for arguments in (["init"], ["commit", "--allow-empty", "--message=Begin"]):
        subprocess.run([*git, *arguments], env=dibs.environment(), check=True, capture_output=True)
    dibs("init", "--project", "Billing", shows="dibs run")
    idle = Case("Command", "dibs land", "with nothing waiting", limit_ms=COMMAND_MS)
    dibs("land", "--drain", "--land", "local", case=idle)
    shutil.rmtree(dibs.home / ".git")
    shutil.rmtree(dibs.home / ".dibs", ignore_errors=True)
    (dibs.home / "dibs.toml").unlink()
    dibs("connect", "cursor", "--remove")
    dibs("logout")
    dibs("completion", "bash", shows="dibs")


def hooks(dibs: Shell) -> None:
    def hook(note: str, name: str, shows: str = "{}", **event: object) -> None:
        told = json.dumps({"session_id": "s", "cwd": str(dibs.home), "hook_event_name": name, **event})
        case = Case("Command", "dibs hook", note, limit_ms=HOOK_MS)
        dibs("hook", "claude", "--url", dibs.v.url, shows=shows, stdin=told, case=case)

    task = dibs.v.task()
    hook("with no lease", "PostToolUse", tool_name="Bash")
    run = dibs.v.arrange("start_task", id=task)
    hook("as a task starts", "PostToolUse", tool_name="mcp__dibs__start_task", tool_response=json.dumps(run))
    for _ in range(3):  # The first prompt may find the lease's keeper still starting.
        hook("after a tool", "PostToolUse", tool_name="Bash")
        hook("at a prompt", "UserPromptSubmit")
    hook("at a stop", "Stop", shows="no receipt yet")
    dibs.v.arrange("complete_task", leaseToken=run["leaseToken"], outcome="Done.")
    hook("at the session's end", "SessionEnd")


def exporting(dibs: Shell) -> None:
    file = dibs.home / "export.json"
    dibs("export", str(file), case=Case("Command", "dibs export", growth=Growth.WITH_WORK))
    assert file.stat().st_size > dibs.v.board.size * 1000
    file.unlink()


STORIES = [planning, files, working, watching_over, setting_up, hooks]
