"""Calling Dibs over a network that loses things, and writing down what was seen."""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from urllib.parse import urlencode

import orjson

from benchmarks.wire import Wire

ROUTES = {
    "start_task": "POST /runs",
    "report_progress": "POST /runs/progress",
    "request_input": "POST /runs/questions",
    "complete_task": "POST /runs/complete",
    "release_task": "POST /runs/release",
    "get_my_work": "GET /work",
    "create_task": "POST /tasks",
    "update_task": "PATCH /tasks/{id}",
    "move_task": "POST /tasks/{id}/move",
    "add_comment": "POST /tasks/{id}/comments",
    "attach_file": "POST /tasks/{id}/files",
    "force_release": "POST /tasks/{id}/force-release",
    "list_inbox": "GET /inbox",
    "resolve_item": "POST /inbox/{itemId}/resolve",
}
PATIENCE = 10
TRIES = 20
_MCP = "Accept: application/json, text/event-stream\r\n"
_UNCHECKED = {"message", "hint", "items", "ready", "holding", "followUps", "waitingOnPeople", "allowedCalls"}


@dataclass(slots=True)
class Attempt:
    """Times are by this machine's clock, which is also the database's."""

    sent: float
    ended: float
    reply: dict | None
    """None if what happened is unknown: a time-out, a broken connection or a 5xx."""


@dataclass(slots=True)
class Call:
    """One intention, with each attempt at it."""

    who: str
    operation: str
    args: dict
    mark: str | None = None
    """Text that only this call sends, by which its event is known."""
    run: str | None = None
    """The run whose lease it carries."""
    saw: str | None = None
    """The step that a person had before them."""
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def granted(self):
        return next((attempt for attempt in self.attempts if attempt.reply and attempt.reply["ok"]), None)

    @property
    def unknown(self):
        return any(attempt.reply is None for attempt in self.attempts)

    def parts(self):
        """A call that does two things is checked as the two calls that it stands for."""
        if self.operation == "start_task" and "title" in self.args:
            return [replace(self, operation="create_task", mark=self.args["title"]), self]
        if not self.args.get("next"):
            return [self]
        completing = [replace(each, reply=each.reply and each.reply | {"next": None}) for each in self.attempts]
        starting = [replace(each, reply=each.reply and each.reply.get("next", each.reply)) for each in self.attempts]
        start = Call(self.who, "start_task", {"next": True}, next_mark(self.mark), attempts=starting)
        return [replace(self, attempts=completing), start]


def next_mark(mark):
    """Of the start that comes with the completion that has this mark."""
    return f"{mark}, then the next"


class Journal:
    def __init__(self):
        self.calls = []
        self.answered = 0
        self.faults = Counter()
        self.errors = []
        self._marks = 0

    def mark(self):
        self._marks += 1
        return f"m{self._marks}"


class Caller:
    """Retries on another server, as a client behind a load balancer would."""

    def __init__(self, name, token, urls, journal, random, *, loss=0.0, mcp=False):
        self.name, self.journal, self.random = name, journal, random
        self._wires = [Wire(url, token) for url in urls]
        self._loss, self._mcp = loss, mcp

    async def call(self, operation, mark=None, run=None, saw=None, /, **args):
        """The reply, or an empty one if it gave up without knowing."""
        call = Call(self.name, operation, args, mark, run, saw)
        self.journal.calls.append(call)
        first = self.random.randrange(len(self._wires))
        for number in range(TRIES):
            wire = self._wires[(first + number) % len(self._wires)]
            luck = self.random.random()
            hangs_up = luck < self._loss / 2
            reply = await self._attempt(call, wire, self.random.uniform(0.001, 0.02) if hangs_up else PATIENCE)
            if reply is None and hangs_up:
                self.journal.faults["hang up mid-call"] += 1
            elif reply is None:
                await asyncio.sleep(0.05 * (number + 1))
            elif luck < self._loss:
                # The caller never sees it, but the checker does, and so knows what the retry must return.
                self.journal.faults["drop a reply"] += 1
            else:
                return reply
            if self.random.random() < 0.05:
                break
        return {}

    def close(self):
        for wire in self._wires:
            wire.close()

    async def _attempt(self, call, wire, patience):
        sent, reply = time.time(), None
        try:
            async with asyncio.timeout(patience):
                status, body = await self._send(wire, call.operation, call.args)
        except (OSError, EOFError):
            wire.close()
        else:
            reply = _reply(body) if status != 500 else None
            if status == 500:
                self.journal.errors.append(f"{call.operation} {call.args}: {body[:200]!r}")
        self.journal.answered += reply is not None
        call.attempts.append(Attempt(sent, time.time(), reply and _checked(reply)))
        return reply

    def _send(self, wire, operation, args):
        if self._mcp:
            params = {"name": operation, "arguments": args}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            return wire.send("POST", "/api/mcp", message, _MCP)
        method, path = ROUTES[operation].split()
        if method == "GET":
            return wire.send(method, f"/api/v1{path}?{urlencode(args)}")
        return wire.send(method, "/api/v1" + path.format_map(args), args)


def _reply(body):
    reply = orjson.loads(body)
    if "result" in reply:
        reply = orjson.loads(reply["result"]["content"][0]["text"])
    return None if reply.get("code") == "unavailable" else reply


def _checked(reply):
    """As much of a reply as the checker reads. A long run keeps half a million."""
    kept = {name: value for name, value in reply.items() if name not in _UNCHECKED}
    if "task" in kept:
        kept["task"] = kept["task"]["id"]
    if "briefing" in kept:
        kept["briefing"] = kept["briefing"].get("approvedStep")
    if "next" in kept:
        kept["next"] = _checked(kept["next"])
    return kept
