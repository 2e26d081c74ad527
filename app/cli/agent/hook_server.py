"""The runner's end of `hook`: it answers a step with people's words, and a permission request with their decision."""

import hmac
import json
import secrets
import select
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedReader
from threading import Thread

from app.cli.agent.permissions import decide
from app.cli.agent.steering import Steering
from app.cli.failures import Json
from app.cli.runner.context import Run
from app.cli.streams.tools import spelt_out

AFTER_A_TOOL = ("PostToolUse", "PostToolUseFailure", "AfterTool")
AT_A_STOP = ("Stop", "AfterAgent")
PERMISSION = "PermissionRequest"
_LONGEST_REQUEST = 16 * 1024 * 1024
_SECONDS_TO_SPEAK = 30


@contextmanager
def serving_hooks(run: Run, conversation: Callable[[], str | None]) -> Iterator[str]:
    """Gives the address for `hook.ADDRESS_VARIABLE`."""
    server = _HookServer(run, conversation)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=server.accept_all, args=[listener], daemon=True)
        thread.start()
        try:
            yield f"{listener.getsockname()[1]}:{server.key}"
        finally:
            server.is_closing = True
            with suppress(OSError):  # Only a connection wakes `accept` on every system.
                socket.create_connection(listener.getsockname()).close()
            thread.join(1)
            server.steering.close()


class _HookServer:
    def __init__(self, run: Run, conversation: Callable[[], str | None]) -> None:
        self._run, self._conversation = run, conversation
        self.key, self.steering, self.is_closing = secrets.token_hex(16), Steering(run), False

    def accept_all(self, listener: socket.socket) -> None:
        with suppress(OSError):
            while (hook := listener.accept()[0]) and not self.is_closing:
                Thread(target=self._serve, args=[hook], daemon=True).start()
            hook.close()

    def _serve(self, hook: socket.socket) -> None:
        hook.settimeout(_SECONDS_TO_SPEAK)
        with suppress(OSError, ValueError), hook, hook.makefile("rb") as lines:
            if not hmac.compare_digest(lines.readline(100).strip(), self.key.encode()):
                return
            event = json.loads(lines.readline(_LONGEST_REQUEST))
            name = event.get("hook_event_name")
            if name == PERMISSION:
                _reply(hook, self._decision(hook, event))
            elif name in AFTER_A_TOOL + AT_A_STOP and self._is_from_main_agent(event):
                self.steering.deliver(partial(_hand_over, hook, lines, name))

    def _is_from_main_agent(self, event: Json) -> bool:
        """A subagent, or a client that the agent started, must not take words that were meant for the agent."""
        own = self._conversation()
        return not event.get("agent_id") and (own is None or event.get("session_id", own) == own)

    def _decision(self, hook: socket.socket, event: Json) -> Json:
        def is_wanted() -> bool:  # A waiting hook sends nothing, so a readable socket means that it has closed.
            return not (self.is_closing or select.select([hook], [], [], 0)[0])

        action = spelt_out(event.get("tool_input"))
        allowed, reason = decide(self._run, str(event.get("tool_name")), action, is_wanted)
        decision = {"behavior": "allow"} if allowed else {"behavior": "deny", "message": reason}
        return {"hookSpecificOutput": {"hookEventName": PERMISSION, "decision": decision}}


def _hand_over(hook: socket.socket, lines: BufferedReader, event: str, text: str) -> bool:
    if event in AT_A_STOP:
        _reply(hook, {"decision": "block", "reason": text})
    else:
        _reply(hook, {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
    return bool(lines.readline(100))


def _reply(hook: socket.socket, reply: Json) -> None:
    hook.sendall(json.dumps(reply).encode() + b"\n")
