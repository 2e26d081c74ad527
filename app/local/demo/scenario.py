"""What the agents do, in order: finish some work, race for one task, then take what comes, while one of them dies."""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from threading import Barrier, Thread

import click
from urllib3.exceptions import HTTPError

from app.local.demo.agent import Agent, Refused

CRASH_LEASE_SECONDS = 25
IDLE_SECONDS = 20


def start(agents: list[Agent], chores: list[str], project: str) -> None:
    """The agents go on in threads, which end with the process."""
    *workers, crasher = agents
    scripts = crasher.scripts.items()
    for agent, task in zip(workers, [task for task, script in scripts if script.get("when") == "before"], strict=False):
        replace(agent, speed=math.inf).work(agent.call("start_task", id=task))

    task_at = {script.get("when"): task for task, script in scripts}
    start_line, upkeep = Barrier(len(workers)), itertools.cycle(chores)
    for agent in workers:
        Thread(target=_work_on, args=(agent, task_at["race"], start_line, upkeep, project), daemon=True).start()
    Thread(target=_ignoring_refusals, args=(crasher, lambda: _crash(crasher, task_at["crash"])), daemon=True).start()


def _work_on(agent: Agent, contested: str, start_line: Barrier, chores: Iterator[str], project: str) -> None:
    agent.rest(3)
    start_line.wait()
    _ignoring_refusals(agent, lambda: _race(agent, contested))
    while True:
        _ignoring_refusals(agent, lambda: _take_next(agent, chores, project))


def _ignoring_refusals(agent: Agent, act: Callable[[], None]) -> None:
    """Whoever is watching may move a task, disconnect an agent or stop the server at any moment."""
    try:
        act()
    except (Refused, HTTPError) as trouble:
        if isinstance(trouble, Refused):
            agent.say(f"stops: {trouble}")
        time.sleep(IDLE_SECONDS)


def _race(agent: Agent, task: str) -> None:
    run = agent.attempt("start_task", id=task)
    if run["ok"]:
        agent.work(run)
    else:
        agent.say(f"loses the race for {task}: {run.get('code')}")


def _take_next(agent: Agent, chores: Iterator[str], project: str) -> None:
    agent.rest(2)
    run = agent.attempt("start_task", projectId=project)
    if run.get("code") == "attention_queue_full":
        agent.say(click.style("waits: your Inbox is full, so no new work starts", fg="red"))
    while run.get("code") == "attention_queue_full":
        run = agent.attempt("start_task", projectId=project, waitSeconds=50)
    if run.get("code") == "nothing_ready":
        run = agent.attempt("start_task", projectId=project, waitSeconds=IDLE_SECONDS)
    if run.get("code") == "nothing_ready":
        agent.call("create_task", title=f"Update {next(chores)}", columnId="Todo", projectId=project, labels=["upkeep"])
    elif run["ok"]:
        agent.work(run)
    else:
        raise Refused(run.get("message"))


def _crash(agent: Agent, task: str) -> None:
    """It falls silent, and wakes only after its lease has gone to another."""
    script, lease_seconds = agent.scripts[task], math.ceil(CRASH_LEASE_SECONDS / agent.speed)
    run = agent.call("start_task", id=task, ttlSeconds=lease_seconds)
    agent.attempt("report_progress", leaseToken=run["leaseToken"], note=script["notes"][0])
    agent.say(click.style(f"starts {task} and dies. Its lease ends in {lease_seconds} s", fg="red"))
    time.sleep(lease_seconds * 1.5)
    late = agent.attempt("complete_task", leaseToken=run["leaseToken"], **script["receipt"])
    agent.say(f"comes back too late, and its receipt for {task} is refused: {late.get('code')}")
