"""`python -m tests.soak [--minutes 20]`: a steady day's work against `dibs up`, watching for what leaks."""

import argparse
import io
import json
import os
import shutil
import statistics
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from itertools import count
from pathlib import Path

import psutil
import requests
from PIL import Image

from app.db import signals
from app.db.sql import database
from app.dispatch import OPERATIONS
from benchmarks.stack import fresh_stack
from tests.endpoint import running_endpoint
from tests.faults.landing.checker import Checker
from tests.faults.runners import LABEL, new_repository, new_runner
from tests.push_service import Browser
from tests.team import Team

AGENTS, WAITERS, STREAMS, RUNNERS = 4, 40, 10, 2
SAMPLE_SECONDS = 5
# Threads, connections and the allocator's heaps grow for the first few minutes.
MINUTES_TO_JUDGE_GROWTH = 15
MUST_HAPPEN = ("tasks", "patches", "files", "webhooks", "pushes", "copies", "landed", "failed checks")
PAGES = ("/board", "/inbox", "/list", "/tasks/T-1", "/search?q=parser", "/insights", "/agents")
METRICS_TOKEN = "only-for-this-soak"
# How far the last quarter's median may stand above the second's. The first is for warming up.
ALLOWED = {
    "web MB": 10,
    "worker MB": 5,
    "Redis keys": 20,
    "Postgres connections": 4,
    "descriptors": 15,
    "threads": 15,
    "outbox rows": 30,
    "runner MB": 5,
    "runner descriptors": 15,
    "runner threads": 10,
    "worktrees": 3,
}


class Load:
    def __init__(self, url, team):
        self.url, self.team = url, team
        self.done, self.failed = Counter(), Counter()
        self.stop, self.patch_numbers = threading.Event(), count()

    def repeat(self, every, step, *arguments):
        def loop():
            with requests.Session() as http:
                while not self.stop.is_set():
                    began = time.monotonic()
                    try:
                        step(http, *arguments)
                        self.done[step.__name__] += 1
                    except Exception as error:
                        self.failed[f"{step.__name__}: {error!r:.150}"] += not self.stop.is_set()
                    self.stop.wait(every - (time.monotonic() - began))

        threading.Thread(target=loop, daemon=True).start()

    def post(self, http, client, path, expect=200, **body):
        response = http.post(f"{self.url}/api/v1{path}", json=body, headers=client.headers, timeout=60)
        assert response.status_code == expect, response.text
        self.done["calls"] += 1
        return response.json()

    def tool(self, http, client, name, /, **arguments):
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        response = http.post(f"{self.url}/api/mcp", json=message, headers=client.headers, timeout=60)
        assert response.ok and not response.json()["result"]["isError"], response.text
        self.done["calls"] += 1
        return json.loads(response.json()["result"]["content"][0]["text"])

    def tasks(self, http, agent, project):
        """Two tasks: one started by its title, and one that comes with the first one's completion."""
        self.post(http, agent, "/tasks", title="Mend the parser", columnId="Todo", projectId=project)
        first = self.tool(http, agent, "start_task", title="Read the parser", projectId=project)
        self.tool(http, agent, "attach_file", id=first["task"]["id"], name="notes.md", text="A finding.\n" * 500)
        ended = self.tool(http, agent, "complete_task", outcome="Read.", next=True, leaseToken=first["leaseToken"])
        lease = {"leaseToken": ended["next"]["leaseToken"]}
        question = self.tool(http, agent, "request_input", question="Which one?", options=["A", "B"], **lease)
        self.stop.wait(1)  # Time for the notifications to go out.
        self.post(
            http, self.team.owner, OPERATIONS["resolve_item"].path.format(itemId=question["questionId"]), answer="A"
        )
        self.tool(http, agent, "report_progress", note="Half way.", **lease)
        assert self.tool(http, agent, "complete_task", outcome="Mended.", **lease)["state"] == "done"

    def patches(self, http):
        """A task for the runners. The next waits until it has landed, and its log and diff have been read."""
        title = "Break the parser" if next(self.patch_numbers) % 10 == 0 else "Extend the parser"
        task = self.post(http, self.team.owner, "/tasks", title=title, columnId="Todo", labels=[LABEL])["task"]["id"]
        until = time.monotonic() + 180
        while self.get(http, f"/api/v1/tasks/{task}").json()["state"] != "done":
            assert time.monotonic() < until and not self.stop.wait(2), f"{task} did not land"
        assert f"file-{task}" in self.get(http, f"/api/v1/tasks/{task}/diff").text
        assert "line 39" in self.get(http, f"/tasks/{task}/log").text

    def files(self, http):
        """An image and a megabyte that is no image, each uploaded and read back."""
        image = io.BytesIO()
        Image.effect_noise((640, 480), 64).save(image, "PNG")
        task = self.post(http, self.team.owner, "/tasks", title="Look at these")["task"]["id"]
        for name, data in (("screen.png", image.getvalue()), ("core.bin", os.urandom(1_000_000))):
            address = f"{self.url}/api/v1/files?name={name}&taskId={task}"
            file = http.post(address, data=data, headers=self.team.owner.headers, timeout=60).json()["file"]["id"]
            assert self.get(http, f"/api/v1/files/{file}").content == data
            self.get(http, f"/files/{file}")

    def get(self, http, path):
        owner = self.team.owner
        credential = {"headers": owner.headers} if path.startswith("/api") else {"cookies": owner.cookies(self.url)}
        response = http.get(self.url + path, **credential, allow_redirects=False, timeout=60)
        assert response.status_code == 200, path
        return response

    def waits(self, http, agent):
        assert self.tool(http, agent, "start_task", labels=["never"], waitSeconds=20)["code"] == "nothing_ready"

    def streams(self, http):
        """It hangs up, as a closed tab does."""
        until = time.monotonic() + 30
        with closing(
            http.get(f"{self.url}/live", cookies=self.team.owner.cookies(self.url), stream=True, timeout=60)
        ) as stream:
            assert stream.headers["Content-Type"].startswith("text/event-stream")
            any(time.monotonic() > until for _ in stream.iter_content(None))

    def pages(self, http):
        path = PAGES[self.done["pages"] % len(PAGES)]
        page = requests.get(
            self.url + path, cookies=self.team.owner.cookies(self.url), allow_redirects=False, timeout=60
        )
        assert page.status_code == 200, path

    def scrapes(self, http):
        headers = {"Authorization": f"Bearer {METRICS_TOKEN}"}
        assert "dibs_calls_total" in http.get(f"{self.url}/metrics", headers=headers, timeout=60).text


def sample(supervisor):
    (launcher,) = [each for each in psutil.Process(supervisor).children() if runs(each, "wsgi:app")]
    # Both are forks of the launcher, with its command line. Only gunicorn has children.
    worker, gunicorn = sorted(launcher.children(), key=lambda each: len(each.children()))
    web, worker = [launcher, gunicorn, *gunicorn.children()], [worker]
    with database() as sql:
        connections = sql.count("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
        outbox = sql.count("SELECT count(*) FROM outbox WHERE run_at <= dibs_now()")
    return {
        "web MB": sum(each.memory_full_info().uss for each in web) / 1e6,
        "worker MB": sum(each.memory_full_info().uss for each in worker) / 1e6,
        "Redis keys": signals.redis().dbsize(),
        "Postgres connections": connections,
        "descriptors": sum(each.num_fds() for each in web + worker),
        "threads": sum(each.num_threads() for each in web + worker),
        "outbox rows": outbox,
    }


def sample_runners(runners, repository):
    if ended := [runner for runner in runners if not runner.pid]:
        raise SystemExit(f"A runner ended by itself. Its output is in {ended[0].log}.")
    processes = [psutil.Process(runner.pid) for runner in runners]
    return {
        "runner MB": sum(each.memory_full_info().uss for each in processes) / 1e6,
        "runner descriptors": sum(each.num_fds() for each in processes),
        "runner threads": sum(each.num_threads() for each in processes),
        "worktrees": len(list(repository.glob(".git/worktrees/*"))),
    }


def check_history(load, repository):
    events = load.team.rows("SELECT type, task, data, at FROM events WHERE workspace_id = %(ws)s ORDER BY seq")
    load.failed.update(f"Promise {each.promise}: {each.what}" for each in Checker(repository, events).found)
    minutes = Counter(event.at.replace(second=0, microsecond=0) for event in events if event.type == "copied")
    load.failed["A template made two copies for one time."] += len(minutes) < minutes.total()
    types = Counter(event.type for event in events)
    load.done.update({"copies": types["copied"], "landed": types["merged"], "failed checks": types["check_failed"]})
    with (repository.parent / "events.jsonl").open("w") as kept:
        kept.writelines(json.dumps(vars(event), default=str) + "\n" for event in events)


def runs(process, word):
    try:
        return word in process.cmdline()
    except psutil.Error:
        return False


def soak(minutes, folder):
    own = {"DIBS_OUTBOUND_ALLOW": "127.0.0.1", "DIBS_METRICS_TOKEN": METRICS_TOKEN}
    with running_endpoint() as endpoint, fresh_stack(**own) as stack, ExitStack() as cleanup:
        team = Team()
        team.task("Mend the parser", columnId="Backlog")
        team.owner.create_webhook(url=endpoint.page("/hook"))
        phone = Browser(endpoint).subscribe(team.owner)
        load = Load(stack.url, team)
        team.task("Update the parser", labels=[LABEL], repeat="* * * * *")
        repository = new_repository(folder / "repository")
        runners = [new_runner(f"runner-{n}", repository, stack.url, team.agent().token) for n in range(RUNNERS)]
        for runner in runners:
            cleanup.callback(runner.stop)
            runner.spawn()
            load.repeat(15, load.patches)
        for number in range(AGENTS):
            team.owner.create_project(name=f"Project {number}")
            load.repeat(3, load.tasks, team.agent(), f"Project {number}")
        load.repeat(10, load.files)
        for _ in range(WAITERS):
            load.repeat(1, load.waits, team.agent())
        for _ in range(STREAMS):
            load.repeat(1, load.streams)
        load.repeat(1, load.pages)
        load.repeat(15, load.scrapes)
        samples, until = [], time.monotonic() + minutes * 60
        while time.monotonic() < until:
            time.sleep(SAMPLE_SECONDS)
            samples.append(sample(stack.pid) | sample_runners(runners, repository))
            load.done.update(webhooks=len(endpoint.drain("/hook")), pushes=len(endpoint.drain(phone.path)))
        load.stop.set()
        for runner in runners:
            runner.stop()
        check_history(load, repository)
    return samples, load


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    minutes, folder = parser.parse_args().minutes, Path(tempfile.mkdtemp(prefix="dibs-soak-"))
    print(f"The runners' repository, output and history are in {folder}, and stay there if the soak fails.", flush=True)
    samples, load = soak(minutes, folder)
    quarters = [samples[len(samples) * n // 4 : len(samples) * (n + 1) // 4] for n in range(4)]
    problems = [f"{times} x {what}" for what, times in load.failed.items() if times]
    problems += [f"The work had no {what}." for what in MUST_HAPPEN if not load.done[what]]
    print("Medians of each quarter:")
    for name, allowed in ALLOWED.items():
        medians = [statistics.median(each[name] for each in quarter) for quarter in quarters]
        print(f"  {name:22}" + "".join(f"{median:8.0f}" for median in medians))
        if minutes >= MINUTES_TO_JUDGE_GROWTH and medians[3] - medians[1] > allowed:
            problems.append(f"{name} grew.")
    if minutes < MINUTES_TO_JUDGE_GROWTH:
        print(f"Growth is not judged in a soak of under {MINUTES_TO_JUDGE_GROWTH} minutes.")
    print(", ".join(f"{times:,} {what}" for what, times in load.done.most_common()))
    print("\n".join([*problems, f"{len(problems)} problems."]))
    if problems:
        raise SystemExit(1)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
