"""One repository and one workspace, on which patches are landed while things go wrong."""

import os
import subprocess
import sys
from collections import Counter
from itertools import count
from random import Random

from tests.cli.landing.clones import Clone, add_origin, commit_on
from tests.cli.terminal import git
from tests.faults.landing.checker import CHECK, Checker, lost_work
from tests.gunicorn import ROOT
from tests.team import Team

WORK = ("plain", "bad", "clash", "conflict", "built on", "dependency")
FAULTS = ("kill", "drop", "move", "expire", "restart", "commit", "edit")
# A lander that needs more landings than this for a few patches is going round in circles.
MOST_LANDINGS = 12


class Trial:
    def __init__(self, folder, server, clock, land, seed=1, without=""):
        self.server, self.clock, self.land, self.without = server, clock, land, without
        self.random, self.numbers, self.team = Random(seed), count(1), Team()
        self.team.owner.update_workspace(capItems=100, capMinutes=1000)
        self.agent, self.checkout = self.team.agent(), folder / "checkout"
        git("init", "--quiet", "--initial-branch=main", self.checkout)
        for name, value in (("user.name", "Agent"), ("user.email", "agent@example.com"), ("commit.gpgSign", "false")):
            git("config", name, value, cwd=self.checkout)
        git("commit", "--allow-empty", "--message=Begin", cwd=self.checkout)
        self.trunk = add_origin(self.checkout) if land == "push" else self.checkout
        if land == "push":
            git("config", "core.logAllRefUpdates", "true", cwd=self.trunk)
            self._commit()
        self.clone = Clone(self.team, self.agent, self.checkout, land)
        self.struck, self.found, self.unsaved, self.files = Counter(), [], {}, []

    def add(self, kind):
        """Work of one kind, which waits to land."""
        patch, number = self.clone.patch, next(self.numbers)
        own = {f"file-{number}": "1"}
        self.files.append(f"file-{number}")
        match kind:
            case "plain":
                patch(**own)
            case "bad":
                patch(**{f"bad-{number}": "1"}, **own)
            case "clash":
                patch(**{f"left-{number}": "1"}, **own), patch(**{f"right-{number}": "1"})
            case "conflict":
                patch(**own), patch(receipt={"needsReview": True}, **{f"file-{number}": "2"})
            case "built on":
                patch(on=self.clone.heads[patch(**own)], **{f"outer-{number}": "1"})
            case "dependency":
                self.team.task(f"After {(first := patch(**own))}", dependsOn=[first])
        self._accept_reviews()

    def follow_up(self):
        """Agents redo whatever is ready, and a person accepts whatever waits. False if there was nothing."""
        todo = self.team.owner.list_tasks(state="todo", limit=200)["tasks"]
        ready = [task["id"] for task in todo if not task.get("blocked")]
        for task in ready:
            self.clone.repository.starting_point()
            self.clone.patch(task, **{f"again-{next(self.numbers)}": "1"})
        self._accept_reviews()
        return bool(ready or self._landing())

    def run_lander(self, step=None, fault=None):
        """Until nothing waits, or it is killed. The fault strikes when it first reaches that step."""
        options = ["--drain", f"--land={self.land}", "--trunk=main", f"--check={CHECK}"]
        command = [sys.executable, "-m", "tests.faults.landing.lander", self.without, *options]
        env = os.environ | {"DIBS_URL": self.server.url, "DIBS_TOKEN": self.agent.token, "PYTHONPATH": str(ROOT)}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        said, landings = [], 0
        with subprocess.Popen(command, cwd=self.checkout, env=env, text=True, bufsize=1, **pipes) as self.lander:
            for line in self.lander.stdout:
                said.append(line)
                if not line.startswith("step "):
                    continue
                landings += line == "step leased\n"
                if line == "step finished\n":
                    self._put_work_away()
                if line == f"step {step}\n":
                    self.struck[fault, step] += 1
                    step = None
                    getattr(self, f"_{fault}")()
                if landings > MOST_LANDINGS:
                    self._kill()
                if self.lander.poll() is not None:
                    break
                self.lander.stdin.write("\n")
        self._put_work_away()
        assert self.without or (self.lander.returncode in (0, -9) and landings <= MOST_LANDINGS), "".join(said)

    def settle(self):
        """With no more faults, until every task that can be is done."""
        self.run_lander()
        for _ in range(5):
            if not self.follow_up():
                return
            self.run_lander()
        raise AssertionError("Tasks keep coming back.")

    def violations(self):
        events = self.team.rows("SELECT type, task, data FROM events WHERE workspace_id = %(ws)s ORDER BY seq")
        return self.found + Checker(self.trunk, events).found

    def _landing(self):
        return sorted(task["id"] for task in self.team.owner.list_tasks(state="landing", limit=200)["tasks"])

    def _accept_reviews(self):
        for item in self.team.inbox():
            verdict = {"review": "accept", "stuck": "retry", "alert": "done"}[item["kind"]]
            self.team.owner.resolve_item(itemId=item["id"], verdict=verdict)

    def _kill(self):
        self.lander.kill()
        self.lander.wait()
        self._expire()

    def _drop(self):
        for task in self._landing()[:1]:
            self.team.owner.trash_task(id=task)

    def _move(self):
        if landing := self._landing():
            column = self.random.choice(["Backlog", "Todo", "Done"])
            task = self.random.choice(landing)
            is_needed = self.team.rows(
                "SELECT FROM dependencies WHERE workspace_id = %(ws)s AND depends_on = %(n)s", n=int(task[2:])
            )
            self.team.owner.move_task(id=task, columnId="Backlog" if is_needed else column)

    def _expire(self):
        self.clock.advance(seconds=31)
        self.team.inbox()  # Any call applies what is due.

    def _restart(self):
        self.server.restart()

    def _commit(self):
        """A person commits to the trunk."""
        commit = commit_on(
            self.checkout, git("rev-parse", "main", cwd=self.trunk), **{f"theirs-{next(self.numbers)}": "1"}
        )
        if self.land == "push":
            git("push", "origin", f"{commit}:main", cwd=self.checkout)
        else:
            git("merge", "--ff-only", commit, cwd=self.checkout)

    def _edit(self):
        """A person has an ignored file where a patch is about to put one."""
        if not (self.checkout / (name := self.files[-1])).exists():
            (self.checkout / ".git/info").mkdir(exist_ok=True)
            (self.checkout / ".git/info/exclude").write_text(f"/{name}\n")
            (self.checkout / name).write_text("Mine")
            self.unsaved[name] = "Mine"

    def _put_work_away(self):
        self.found += lost_work(self.checkout, self.unsaved)
        while self.unsaved:
            (self.checkout / self.unsaved.popitem()[0]).unlink()
