"""One workspace under load and crashes, and the verdict on it."""

import asyncio
import gc
import itertools
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random
from threading import Thread

import orjson
import requests

from tests.faults.calls import Caller, Journal
from tests.faults.checker import Checker
from tests.faults.record import is_at_rest, read_record
from tests.faults.replay import PERSON
from tests.faults.workload import Workload
from tests.worker import eventually

AGENTS = 32
REST_SECONDS = 90
_HELD_AT_RUNS = "SELECT FROM pg_locks WHERE relation = 'runs'::regclass AND NOT granted"


class Trial:
    def __init__(self, cluster, crew, habits, seed):
        self.cluster, self.crew, self.habits = cluster, crew, habits
        self.journal, self.random = Journal(), Random(seed)
        self.announced = set()
        self.crashes = 0
        self.record = None

    @contextmanager
    def set_up(self):
        """The cap, and a webhook that stands for the person's phone."""
        announced = self.announced

        class Phone(BaseHTTPRequestHandler):
            def do_POST(self):
                event = orjson.loads(self.rfile.read(int(self.headers["Content-Length"])))
                announced.add(event["data"]["itemId"])
                self.send_response_only(204)
                self.end_headers()

        with ThreadingHTTPServer(("127.0.0.1", 0), Phone) as phone:
            phone.handle_error = lambda *_: None  # Workers die in mid-sentence.
            Thread(target=phone.serve_forever, args=[0.05], daemon=True).start()
            try:
                self._as_owner("PATCH", "/workspace", capItems=self.habits.cap, capMinutes=1000)
                events = ["inbox.question", "inbox.review", "inbox.stuck", "inbox.returned"]
                self._as_owner("POST", "/webhooks", url=f"http://127.0.0.1:{phone.server_port}", events=events)
                yield self
            finally:
                phone.shutdown()

    def work(self, enough, crashes=(), every=1.0):
        """Until `enough()`, with one of `crashes` each `every` seconds: first in their order, then shuffled."""
        gc.disable()  # The journal only grows, and each full collection would pause every agent.
        try:
            asyncio.run(self._work(enough, crashes, every))
        finally:
            gc.enable()

    def start_at_once(self, tasks, **fields):
        """Makes a task for each distinct entry, and has an agent start each entry before any start commits."""
        asyncio.run(self._start_at_once(tasks, fields))

    def violations(self, *, at_rest=True):
        if at_rest:
            self._wait_for_rest()
        self.record = read_record(self.cluster, self.crew["workspace"])
        checker = Checker(self.journal.calls, self.record, self.habits.cap)
        checker.check()
        if at_rest:
            checker.check_at_rest(self.announced)
        return checker.violations

    async def _work(self, enough, crashes, every):
        workload = Workload(self.habits, self.journal, self.announced)
        # Two processes share each connection, and one in four speaks MCP.
        names = itertools.cycle(name for name in self.crew["tokens"] if name.startswith("Agent"))
        parts = [
            (workload.agent, self._caller(name, mcp=number % 4 == 0), self._caller(name))
            for number, name in zip(range(AGENTS), names, strict=False)
        ]
        parts += [(workload.person, self._caller(PERSON)) for _phone_and_laptop in range(2)]
        parts += [(workload.planner, self._caller(PERSON))]
        parts += [(workload.trespasser, self._caller(name)) for name in ("Reader", "Outsider", "Agent 1")]
        async with asyncio.TaskGroup() as group:
            for part, *callers in parts:
                group.create_task(part(*callers))
            try:
                await asyncio.to_thread(self._crash_until, lambda: workload.over or enough(), crashes, every)
            finally:
                workload.over = True
        for _, *callers in parts:
            for caller in callers:
                caller.close()

    async def _start_at_once(self, tasks, fields):
        agents, ids = [self._caller(f"Agent {number + 1}") for number in range(len(tasks))], {}
        for task in dict.fromkeys(tasks):
            mark = self.journal.mark()
            created = await agents[0].call("create_task", mark, title=mark, columnId="Todo", **fields)
            ids[task] = created["task"]["id"]

        def start(agent, task):
            mark = self.journal.mark()
            return agent.call("start_task", mark, id=ids[task], executionId=mark)

        with self.cluster.connect() as connection, connection.transaction():
            # A start has made all its checks by the time that it inserts its run, and this holds it there.
            connection.execute("LOCK TABLE runs IN SHARE MODE")
            starts = asyncio.gather(*map(start, agents, tasks))
            await asyncio.to_thread(eventually, lambda: connection.execute(_HELD_AT_RUNS).rowcount == len(tasks))
        await starts
        for agent in agents:
            agent.close()

    def _crash_until(self, enough, crashes, every):
        random, deck = Random(self.random.random()), list(crashes)
        while not enough():
            time.sleep(every * random.uniform(0.5, 1.5))
            if crashes:
                deck = deck or random.sample(crashes, len(crashes))
                crash = deck.pop(0)
                crash(self.cluster, random)
                self.journal.faults[crash.__name__.replace("_", " ")] += 1
                self.crashes += 1

    def _caller(self, name, *, mcp=False):
        token, random = self.crew["tokens"][name], Random(self.random.random())
        return Caller(name, token, self.cluster.servers, self.journal, random, loss=self.habits.loss, mcp=mcp)

    def _as_owner(self, method, path, **args):
        url, headers = next(iter(self.cluster.servers)), {"Authorization": f"Bearer {self.crew['tokens'][PERSON]}"}
        requests.request(method, f"{url}/api/v1{path}", json=args, headers=headers, timeout=90).raise_for_status()

    def _wait_for_rest(self):
        """No call is made meanwhile. Whatever is still under way at the end is for the checker to name."""
        until, looks = time.monotonic() + REST_SECONDS, 0
        while looks < 3 and time.monotonic() < until:
            time.sleep(0.2)
            looks = looks + 1 if is_at_rest(self.cluster, self.crew["workspace"]) else 0
