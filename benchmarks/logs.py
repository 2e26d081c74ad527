"""Logs, through the real `dibs run`: how soon a line is on an open page, and what streaming costs everyone else."""

import asyncio
import itertools
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from app.cli.server import Server
from benchmarks.figures import Figures
from benchmarks.loop import AGENTS, rate
from benchmarks.products import DibsAgent
from benchmarks.stack import Crew, new_crew
from benchmarks.waiting import cookie_of

DIBS = str(Path(sys.executable).with_name("dibs"))
RUNNERS = 8
# Twenty lines of 100 characters a second, which is far more than a model writes.
CHATTER = (
    "import time\nwhile True: print('A line of output. ' * 5 + str(time.time())[:10], flush=True); time.sleep(.05)"
)
FLOODS = {"text": "yes 'A line of the output of a very talkative build.'", "binary": "cat /dev/urandom"}


@contextmanager
def running(url: str, crew: Crew, *command: str) -> Iterator[tuple[str, psutil.Process]]:
    """A runner of its own for a new task, and that task's id."""
    token, label = crew.agents[0], os.urandom(4).hex()
    task = Server(url, token).call("POST", "/tasks", {"title": "Talk", "columnId": "Todo", "labels": [label]})
    with tempfile.TemporaryDirectory() as home:
        env = {"PATH": "/usr/bin:/bin", "HOME": home, "DIBS_URL": url, "DIBS_TOKEN": token}
        argv, nowhere = [DIBS, "run", "--once", "--label", label, "--", *command], subprocess.DEVNULL
        with subprocess.Popen(argv, cwd=home, env=env, stdout=nowhere, stderr=nowhere) as runner:
            try:
                yield task["task"]["id"], psutil.Process(runner.pid)
            finally:
                runner.terminate()


def line_to_page(url: str, times: int) -> list[float]:
    """Milliseconds from handing a line to a command that prints it, to Chromium having it in the task's page."""
    crew, taken = new_crew(1), []
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.mkfifo(pipe := Path(folder, "lines"))
        page = playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium")
        ).new_page()
        name, _, value = cookie_of(crew, url).partition("=")
        page.context.add_cookies([{"name": name, "value": value, "url": url}])
        with running(url, crew, "cat", str(pipe)) as (task, _), pipe.open("w", buffering=1) as lines:
            page.goto(f"{url}/tasks/{task}")
            page.wait_for_selector(".log")
            for number in range(times):
                time.sleep(random.random())  # At any point between two sends, and between two polls.
                began = time.perf_counter()
                lines.write(f"Line {number}.\n")
                page.wait_for_function("line => document.body.textContent.includes(line)", arg=f"Line {number}.")
                taken.append((time.perf_counter() - began) * 1000)
    return taken


def cycle_beside_runners(url: str, runners: int, seconds: float) -> float:
    """They are in the busy workspace, and on the same machine."""
    crew, numbers = new_crew(AGENTS), itertools.count()

    async def cycle() -> float:
        agents = [DibsAgent(url, token) for token in crew.agents]
        try:
            return await rate(list(agents), lambda agent: agent.cycle_one(next(numbers)), seconds)
        finally:
            for agent in agents:
                agent.wire.close()

    with ExitStack() as stack:
        tasks = [stack.enter_context(running(url, crew, sys.executable, "-c", CHATTER))[0] for _ in range(runners)]
        for task in tasks:
            _wait_for_output(url, crew, task)
        return asyncio.run(cycle())


def flood(url: str, source: str) -> tuple[float, float]:
    """The runner's seconds and its most memory in MB, for a command that prints a gigabyte."""
    crew, began, most = new_crew(1), time.perf_counter(), 0
    with running(url, crew, "sh", "-c", f"{source} | head -c 1000000000") as (_, runner):
        while runner.status() != psutil.STATUS_ZOMBIE:
            most = max(most, runner.memory_info().rss)
            time.sleep(0.05)
    return time.perf_counter() - began, most / 1e6


def _wait_for_output(url: str, crew: Crew, task: str) -> None:
    env = {"DIBS_URL": url, "DIBS_TOKEN": crew.person}
    with subprocess.Popen([DIBS, "logs", task, "--follow"], env=env, stdout=subprocess.PIPE, text=True) as logs:
        assert any(line.startswith("A line") for line in logs.stdout or ()), f"{task} printed nothing."
        logs.terminate()


def measure(url: str, repeats: int, seconds: float) -> Figures:
    figures = Figures()
    figures.add("A line of output to an open page, ms", "Dibs", *line_to_page(url, 30))
    for _, runners in itertools.product(range(repeats), (0, RUNNERS)):
        row = f"Cycle beside {runners} runners streaming logs, tasks/s"
        figures.add(row, "Dibs", cycle_beside_runners(url, runners, seconds))
    for kind, source in FLOODS.items():
        took, memory = flood(url, source)
        figures.add(f"A run that prints a gigabyte of {kind}, s", "Dibs", took)
        figures.add(f"Its runner's most memory ({kind}), MB", "Dibs", memory)
    return figures
