"""Deciding whether an agent may do something for which it lacks permission."""

import time
from collections.abc import Callable
from typing import NamedTuple
from uuid import uuid4

from app.cli.failures import Refused
from app.cli.runner.context import Run
from app.cli.server import POLL_GAP_SECONDS
from app.cli.streams.events import Entry, Kind

LONGEST_ACTION = 100_000
WAIT_SECONDS = 25


class Decision(NamedTuple):
    allowed: bool
    reason: str


def decide(run: Run, tool: str, action: str, is_wanted: Callable[[], bool]) -> Decision:
    """Waits for a person, for as long as the agent does."""
    tool, action = run.clean(tool, 200) or "a tool", action.encode(errors="replace").decode()
    action = action.replace("\0", "\N{REPLACEMENT CHARACTER}") or "(It takes no arguments.)"
    if not run.runner.agent.ask:
        decision = Decision(False, "Refused: it needs a permission, and this runner was started without --ask.")
    elif len(action) > LONGEST_ACTION:
        decision = Decision(False, "Refused: it is too long to show to a person. Do it in smaller parts.")
    elif run.redactor.finds(action):  # With the secret removed, the person would not see what they allow.
        decision = Decision(False, "Refused: it holds a secret, so it cannot be shown. Name a variable in its place.")
    else:
        run.record(Entry(Kind.NOTE, f"Asking a person to allow {tool}."))
        decision = _ask(run, tool, action, is_wanted)
    run.record(Entry(Kind.NOTE, run.clean(decision.reason, 1000), failed=not decision.allowed))
    return decision


def _ask(run: Run, tool: str, action: str, is_wanted: Callable[[], bool]) -> Decision:
    arguments = {"leaseToken": run.token, "requestId": uuid4().hex, "tool": tool, "action": action}
    arguments_waiting = arguments | {"waitSeconds": WAIT_SECONDS}
    try:
        while is_wanted():
            reply = run.with_retries(lambda: run.runner.registration.call("/runs/permissions", arguments_waiting))
            if reply.get("allowed"):
                return Decision(True, f"{reply['by']} allowed it once.")
            if reply["answered"]:
                return Decision(False, f"{reply['by']} denied it." if "by" in reply else "No person allowed it.")
            time.sleep(POLL_GAP_SECONDS)
    except Refused as refusal:
        return Decision(False, f"Not allowed. {refusal.message}")
    return Decision(False, "The agent stopped waiting for the answer.")
