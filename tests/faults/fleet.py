"""Runners that work and land on the crashing cluster, in a workspace of their own, and the verdict on them."""

import re
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from random import Random
from threading import Event, Thread

import requests

from tests.faults.checker import Violation
from tests.faults.landing.checker import Checker
from tests.faults.replay import PERSON
from tests.faults.runners import LABEL, LOG_LINES, new_repository, new_runner
from tests.worker import eventually

OPEN_TASKS = 6
SETTLE_SECONDS = 180
_STARTED = "land: local"  # Printed once the server has accepted its token.
_EVENTS = "SELECT type, task, data FROM events WHERE workspace_id = %s ORDER BY seq"
_UNFINISHED = "SELECT 'T-' || number AS id, state FROM tasks WHERE workspace_id = %s AND state <> 'done'"
_LOGS = """SELECT run_id, finished, string_agg(entries::text, '' ORDER BY ends_at) AS text
    FROM run_logs l JOIN log_parts USING (run_id) WHERE l.workspace_id = %s GROUP BY run_id, finished"""


class Fleet:
    def __init__(self, cluster, crew, count, seed):
        self.cluster, self.crew, self.random = cluster, crew, Random(seed)
        self.repository = new_repository(cluster.folder / "repository")
        self.runners = [
            new_runner(f"runner-{n}", self.repository, url, crew["tokens"][f"Agent {n + 1}"], "--ttl=20")
            for n, url in zip(range(count), cycle(cluster.servers), strict=False)
        ]
        self.events, self._found = [], []
        self._is_adding, self._over = True, Event()

    @contextmanager
    def working(self):
        with ExitStack() as stack:
            for runner in self.runners:
                stack.callback(runner.stop)
                runner.spawn()
            person = Thread(target=self._look_after)
            person.start()
            stack.callback(person.join)
            stack.callback(self._over.set)
            yield self

    def kill_runner(self, _cluster, random):
        """The runner alone, so what it started must end or finish by itself."""
        self._require_alive()
        runner = random.choice(self.runners)
        runner.kill()
        self._start(runner)

    def _start(self, runner):
        """A runner that finds no server as it starts exits with an error, and a service manager would try again."""
        starts = runner.log.read_text().count(_STARTED)

        def has_started():
            self.cluster.restart_ended_servers()
            if not runner.pid:
                runner.spawn()
            return runner.log.read_text().count(_STARTED) > starts

        eventually(has_started, SETTLE_SECONDS)

    def violations(self):
        """Call once the crashes are over. Every task must then reach the trunk."""
        self._is_adding, until = False, time.monotonic() + SETTLE_SECONDS
        while (unfinished := self._rows(_UNFINISHED)) and time.monotonic() < until:
            self.cluster.restart_ended_servers()
            time.sleep(1)
        self._require_alive()
        self._over.set()
        for runner in self.runners:
            runner.stop()
        self.events = self._rows(_EVENTS)
        self._found += [Violation(3, "a runner's task never landed", task) for task in unfinished]
        self._found += [Violation(*each, self.repository) for each in Checker(self.repository, self.events).found]
        if not any(event.type == "merged" for event in self.events):
            self._found.append(Violation(3, "nothing landed", self.repository))
        self._check_logs()
        return self._found

    def _check_logs(self):
        """A log has each line once and in order. One that was closed, of a run that completed, has them all."""
        completed = {event.data["runId"] for event in self.events if event.type == "completed"}
        logs = self._rows(_LOGS)
        for log in logs:
            numbers = [int(number) for number in re.findall(rf"{log.run_id} line (\d+)", log.text)]
            if numbers != list(range(LOG_LINES if log.finished and log.run_id in completed else len(numbers))):
                self._found.append(Violation(5, "a log lost or repeated lines", (log.run_id, numbers)))
        if not any(log.finished for log in logs):
            self._found.append(Violation(5, "no runner sent a whole log", logs))

    def _require_alive(self):
        self._found += [Violation(3, "a runner gave up", runner.log) for runner in self.runners if not runner.pid]

    def _look_after(self):
        """A person who keeps a few tasks open, and says yes to whatever reaches the Inbox."""
        while not self._over.wait(1):
            with suppress(requests.RequestException):
                for item in self._call("GET", "/inbox")["items"]:
                    verdict = {"review": "accept", "stuck": "retry", "alert": "done"}[item["kind"]]
                    self._call("POST", f"/inbox/{item['id']}/resolve", verdict=verdict)
                tasks = [task for task in self._call("GET", "/tasks?limit=200")["tasks"] if task["state"] != "done"]
                if self._is_adding and len(tasks) < OPEN_TASKS:
                    self._call("POST", "/tasks", columnId="Todo", labels=[LABEL], **self._work(tasks))

    def _work(self, open_tasks):
        luck = self.random.random()
        if luck < 0.25 and open_tasks:
            first = self.random.choice(open_tasks)["id"]
            return {"title": f"After {first}", "dependsOn": [first]}
        return {"title": "Break the check" if luck > 0.9 else "Add a file", "needsReview": self.random.random() < 0.2}

    def _call(self, method, path, **args):
        url = self.random.choice(list(self.cluster.servers))
        headers = {"Authorization": f"Bearer {self.crew['tokens'][PERSON]}"}
        response = requests.request(method, f"{url}/api/v1{path}", json=args or None, headers=headers, timeout=10)
        response.raise_for_status()
        return response.json()

    def _rows(self, query):
        with self.cluster.connect() as connection:
            return connection.execute(query, [self.crew["workspace"]]).fetchall()
