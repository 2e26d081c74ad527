"""A scripted agent. It has no model and does no work, but every step is a real call to the MCP endpoint."""

import json
import random
import re
import time
from dataclasses import dataclass
from typing import Any

import click
import urllib3

from app.local.demo.seed import Story

Reply = dict[str, Any]

STEP_SECONDS = 10
POLLS_BEFORE_MOVING_ON = 6
GIVES_UP_RUNS = 3
_UNSCRIPTED_NOTES = ["Reading the task.", "Making the change.", "Running the tests."]
_UNSCRIPTED_RECEIPT = {"outcome": "A scripted agent went through the motions. No real work was done."}


class Refused(Exception):
    """A call under a lease failed, most likely because a person ended the run."""


def say(name: str, text: str) -> None:
    click.echo(f"  {click.style(name.ljust(17), dim=True)} {text}")


@dataclass
class Agent:
    name: str
    endpoint: str
    token: str
    scripts: dict[str, Story]
    speed: float

    def attempt(self, tool: str, **arguments: object) -> Reply:
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        headers = {"Authorization": f"Bearer {self.token}", "Accept": "application/json, text/event-stream"}
        body = urllib3.request("POST", self.endpoint, json=message, headers=headers, timeout=70, retries=False).json()
        reply: Reply = json.loads(body["result"]["content"][0]["text"]) if "result" in body else {"ok": False, **body}
        return reply

    def call(self, tool: str, **arguments: object) -> Reply:
        reply = self.attempt(tool, **arguments)
        if not reply["ok"]:
            raise Refused(reply.get("message", "The server could not take the call."))
        return reply

    def say(self, text: str) -> None:
        say(self.name, text)

    def rest(self, seconds: float) -> None:
        time.sleep(seconds * random.uniform(0.7, 1.3) / self.speed)

    def work(self, run: Reply) -> None:
        task, briefing, lease = run["task"], run.get("briefing", {}), run["leaseToken"]
        script = self.scripts.get(task["id"], {})
        after_expiry = briefing.get("previousRun", {}).get("ending") == "expired"
        self.say(f"{'picks up the abandoned' if after_expiry else 'starts'} {task['id']}: {task['title']}")

        if step := briefing.get("approvedStep"):
            self.report(run, ["Carrying out the approved step."])
            self.hand_in(run, {"outcome": f"Carried out the approved step: {step}"})
        elif "gives_up" in script and run["fencingToken"] <= GIVES_UP_RUNS:
            self.rest(STEP_SECONDS / 2)
            self.call("release_task", leaseToken=lease, note=script["gives_up"])
            self.say(f"gives {task['id']} back: {script['gives_up']}")
        else:
            rework = briefing.get("reworkNote")
            self.report(run, [f"Reworking it: {rework[:200]}"] if rework else script.get("notes", _UNSCRIPTED_NOTES))
            receipt = script.get("receipt", _UNSCRIPTED_RECEIPT)
            if (answer := self.ask(run, script["ask"]) if "ask" in script else "") is not None:
                self.hand_in(run, receipt | {"outcome": receipt["outcome"].replace("{answer}", answer)})

    def report(self, run: Reply, notes: list[str]) -> None:
        branch = "-".join(re.findall("[a-z0-9]+", f"{run['task']['id']} {run['task']['title']}".lower())[:6])
        for note in notes:
            self.call("report_progress", leaseToken=run["leaseToken"], note=note, branch=branch)
            self.rest(STEP_SECONDS)

    def ask(self, run: Reply, question: Story) -> str | None:
        """None if it tired of waiting, and left the answer to whoever starts the task next."""
        if answers := run.get("briefing", {}).get("answers"):
            return str(answers[-1]["answer"])
        self.say(click.style(f"asks you: {question['question']}", fg="yellow"))
        for _ in range(POLLS_BEFORE_MOVING_ON):
            reply = self.call("request_input", leaseToken=run["leaseToken"], waitSeconds=50, **question)
            if reply["answered"]:
                self.say(click.style(f"hears your answer: {reply['answer']!r}", fg="green"))
                self.report(run, ["Got the answer. Finishing up."])
                return str(reply["answer"])
        self.call("release_task", leaseToken=run["leaseToken"], note="Waiting for an answer.")
        self.say(f"leaves {run['task']['id']} until you answer")
        return None

    def hand_in(self, run: Reply, receipt: Story) -> None:
        tokens = random.randrange(20_000, 180_000)
        usage = {"tokens": tokens, "costUsd": round(tokens / 100_000, 2)}
        state = self.call("complete_task", leaseToken=run["leaseToken"], usage=usage, **receipt)["state"]
        where = {"review": "it waits for your review", "verifying": "the server checks it"}.get(state, f"it is {state}")
        self.say(f"hands in {run['task']['id']}: {where}")
