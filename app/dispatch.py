"""Running an operation. MCP, REST and pages all come through here, so scopes, retries and waiting are written once."""

import importlib
import pkgutil
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace

from app.change import change, grouped_change, identify, reading
from app.core.actors import Caller
from app.core.arguments import Args, WriteArgs
from app.core.catalogue import CATALOGUE, NotYet, Operation
from app.core.observe.requests import Measured
from app.core.refusals import Refusal
from app.core.replies import Reply
from app.db import idempotency
from app.db.signals import announce
from app.db.transactions import Change
from app.db.watchers import watching

# Every change wakes the waiting calls. They also wake this often, to notice a client that has hung up.
_LOOK_SECONDS = 25
_CANCELLED = "This wait was cancelled, perhaps by another process on this connection. Repeat it if you still want it."

# The folders whose modules declare operations, jobs and chores. MCP lists tools in this order.
FEATURES = (
    "claims",
    "inbox",
    "tasks",
    "files",
    "search",
    "projects",
    "sprints",
    "schedules",
    "memory",
    "workspace",
    "insights",
    "checks",
    "patches",
    "landing",
    "runners",
    "logs",
    "spending",
    "accounts",
    "notify",
    "digest",
    "transfer",
)

for _feature in FEATURES:
    for _module in pkgutil.walk_packages(importlib.import_module(f"app.{_feature}").__path__, f"app.{_feature}."):
        importlib.import_module(_module.name)

OPERATIONS = CATALOGUE  # The catalogue is complete only after the imports above, so readers take it from here.


def call(caller: Caller, name: str, arguments: object = None) -> Reply:
    """The operation's reply, or a raised `Refusal`. Arguments are as a caller sends them."""
    operation = OPERATIONS[name]
    with Measured(name, caller) as measured:
        args = _parsed(caller, operation, arguments)
        outcome = operation.shortcut(caller, args) if operation.shortcut else None
        if outcome is None:
            seconds = getattr(args, "wait_seconds", 0)
            measured.waits = bool(seconds)
            with operation.around(caller, args) if operation.around else nullcontext():
                outcome = _wait(caller, operation, args, seconds) if seconds else _final(_try(caller, operation, args))
    return {"ok": True, **outcome}


def call_with(caller: Caller, name: str, arguments: Callable[[Change], object], key: str | None) -> Reply:
    """A write whose arguments are worked out under the lock, from what is stored. A `key` is carried out once."""
    operation, once = OPERATIONS[name], WriteArgs.parse({"idempotencyKey": key})
    with Measured(name, caller), change(caller) as c:
        c.actor.require(operation.scope, operation.name)
        if not key or (reply := idempotency.recall(c, name, once)) is None:
            reply = _final(operation.run(c, operation.args.parse(arguments(c))))
            if key:
                idempotency.remember(c, name, once, reply)
    return {"ok": True, **reply}


def cancel_wait(caller: Caller, request_id: str | int) -> None:
    """End the connection's waits that have this request id, on every replica.

    Ids are unique only within one client process, so this may also end another process's wait. That one gets the
    answer that it would have had at its timeout, and asks again. Nothing that has already happened is undone.
    """
    announce(caller.workspace_id, [_cancelling_topic(caller, request_id)])


def _cancelling_topic(caller: Caller, request_id: str | int) -> str:
    return f"cancel {caller.actor_id} {request_id!r}"


def _parsed(caller: Caller, operation: Operation, arguments: object) -> Args:
    try:
        return operation.args.parse({} if arguments is None else arguments)
    except Refusal:
        # Someone who may not call it learns nothing of its arguments.
        identify(caller).require(operation.scope, operation.name)
        raise


def _try(caller: Caller, operation: Operation, args: Args) -> Reply | NotYet:
    if not operation.writes:
        with reading(caller) as r:
            r.actor.require(operation.scope, operation.name)
            return operation.run(r, args)
    if operation.grouped:
        return grouped_change(caller, lambda c: _write(c, operation, args))
    with change(caller) as c:
        return _write(c, operation, args)


def _write(c: Change, operation: Operation, args: Args) -> Reply | NotYet:
    c.actor.require(operation.scope, operation.name)
    if not isinstance(args, WriteArgs) or args.idempotency_key is None:
        return operation.run(c, args)
    if (first := idempotency.recall(c, operation.name, args)) is not None:
        return first
    outcome = operation.run(c, args)
    if not isinstance(outcome, NotYet):
        idempotency.remember(c, operation.name, args, outcome)
    elif not isinstance(outcome.for_now, Refusal):
        idempotency.remember(c, operation.name, args, None)
    return outcome


def _wait(caller: Caller, operation: Operation, args: Args, seconds: float) -> Reply:
    """Try again whenever the workspace changes. No database connection is held meanwhile."""
    until = time.monotonic() + seconds
    with watching(caller.workspace_id) as watcher:
        if caller.request_id is not None:
            watcher.cancel_on(_cancelling_topic(caller, caller.request_id))
        while True:
            outcome = _try(caller, operation, args)
            if not isinstance(outcome, NotYet):
                return outcome
            left = until - time.monotonic()
            if left <= 0 or watcher.must_stop:
                return _final(outcome)
            watcher.wait(min(left, _LOOK_SECONDS), outcome.urgent)
            if watcher.cancelled and isinstance(outcome.for_now, Refusal):
                outcome.for_now.hint = _CANCELLED
            if watcher.cancelled or caller.hung_up() or watcher.must_stop:
                return _final(outcome)  # Trying again could claim a task for nobody.
            caller = replace(caller, has_waited=True)


def _final(outcome: Reply | NotYet) -> Reply:
    result = outcome.for_now if isinstance(outcome, NotYet) else outcome
    if isinstance(result, Refusal):
        raise result
    return result
