"""What the driver does with an ACP agent's updates and requests."""

import asyncio
import json
import re
import sys
import time

from acp.connection import StreamDirection, StreamEvent
from acp.schema import AllowedOutcome, DeniedOutcome, PermissionOption, RequestPermissionResponse, ToolCallUpdate

from app.cli.agent.hook import asking_runner
from app.cli.failures import Json
from app.cli.streams.acp import action_of, updated
from app.core.mcp_addresses import WORKING_TOOLS

# The kinds of call whose title is the model's own text, such as a command or a path.
_TITLED_BY_THE_MODEL = ("execute", "edit", "delete", "move", "read", "search", "fetch")
_ASKED_AS = {"execute": "this command", "edit": "this edit"}
_QUIET_SECONDS = 0.3
_TOOL = f"(?:{'|'.join(WORKING_TOOLS)})"
# As agents name the tools of an MCP server.
_DIBS_TOOL = re.compile(rf"(?:mcp[_.]+)?dibs[_./]+{_TOOL}")


def print_line(**fields: object) -> None:
    # The agent's standard error shares the pipe, and may have left a line unfinished.
    sys.stdout.write(f"\n{json.dumps(fields)}\n")
    sys.stdout.flush()


class RunnerClient:
    def __init__(self) -> None:
        self._calls: dict[str, Json] = {}
        self._prompts: set[object] = set()
        self._heard_at = 0.0
        self.stepped = asyncio.Event()
        """A tool call has ended, and no other is running."""
        self.step_dealt_with = asyncio.Event()
        self.step_dealt_with.set()
        self.prompt_sent = asyncio.Event()
        self.cancelling = asyncio.Event()
        self.was_just_denied = False
        """The agent has said and done nothing since."""

    def observe(self, event: StreamEvent) -> None:
        """Sees every message as it was sent, with the fields that agents add to the protocol's."""
        is_outgoing = event.direction == StreamDirection.OUTGOING
        match event.message:
            case {"method": "session/prompt", "id": request} if is_outgoing:
                self._prompts.add(request)
                self.prompt_sent.set()
            case {"method": "session/update", "params": {"update": dict(update)}}:
                self._heard_at = time.monotonic()
                if self._prompts:  # Before that, an agent replays the session that it loads.
                    self._note(update)
            case {"method": "session/request_permission", "params": {"toolCall": dict(call)}}:
                self._note(call | {"sessionUpdate": "tool_call_update", "status": "in_progress"})
            case {"id": int(request), "result": result} if not is_outgoing and request in self._prompts:
                self._calls.clear()
                print_line(turn=result)

    async def until_quiet(self) -> None:
        """Some agents go on replaying a session after they have said that it is loaded."""
        await asyncio.sleep(_QUIET_SECONDS)
        while time.monotonic() - self._heard_at < _QUIET_SECONDS:
            await asyncio.sleep(_QUIET_SECONDS)

    async def session_update(self, session_id: str, update: object, **_: object) -> None:
        """`observe` has dealt with it."""

    async def request_permission(
        self, session_id: str, tool_call: ToolCallUpdate, options: list[PermissionOption], **_: object
    ) -> RequestPermissionResponse:
        sent = tool_call.model_dump(mode="json", by_alias=True, exclude_none=True)
        call = updated(self._calls.get(tool_call.tool_call_id, {}), sent)
        is_allowed = _is_dibs_tool(call) or await self._decide(call)
        self.was_just_denied = is_allowed is False
        # Never choose an "always" option: a person's answer covers one call.
        wanted = {True: "allow_once", False: "reject_once", None: None}[is_allowed]
        if chosen := next((option for option in options if option.kind == wanted), None):
            return RequestPermissionResponse(outcome=AllowedOutcome(outcome="selected", option_id=chosen.option_id))
        return RequestPermissionResponse(outcome=DeniedOutcome(outcome="cancelled"))

    def _note(self, update: Json) -> None:
        print_line(update=update)
        if update.get("sessionUpdate") in ("agent_message_chunk", "tool_call"):
            self.was_just_denied = False
        if isinstance(call := update.get("toolCallId"), str):
            self._calls[call] = updated(self._calls.get(call, {}), update)
            if update.get("status") in ("completed", "failed"):
                del self._calls[call]
                if not self._calls:
                    self.stepped.set()
                    self.step_dealt_with.clear()

    async def _decide(self, call: Json) -> bool | None:
        """None if the turn is cancelled first."""

        async def ask() -> bool:
            await self.step_dealt_with.wait()  # Nobody is asked about a call that a comment is about to interrupt.
            return await asyncio.to_thread(_ask, call)

        asking, cancelled = asyncio.create_task(ask()), asyncio.create_task(self.cancelling.wait())
        await asyncio.wait([asking, cancelled], return_when=asyncio.FIRST_COMPLETED)
        decision = None if cancelled.done() else asking.result()
        asking.cancel()
        cancelled.cancel()
        return decision


def _is_dibs_tool(call: Json) -> bool:
    match call:
        case {"_meta": {"gemini-cli": {"mcp": {"server_name": server, "tool_name": tool}}}}:
            return server == "dibs" and tool in WORKING_TOOLS
    name = call.get("name") or (call.get("title") if call.get("kind") not in _TITLED_BY_THE_MODEL else None)
    return bool(name and _DIBS_TOOL.fullmatch(str(name)))


def _ask(call: Json) -> bool:
    tool = _ASKED_AS.get(str(call.get("kind"))) or str(call.get("name") or "this call")
    event: Json = {"hook_event_name": "PermissionRequest", "tool_name": tool, "tool_input": action_of(call)}
    with asking_runner(event) as reply:
        return bool(json.loads(reply).get("hookSpecificOutput", {}).get("decision") == {"behavior": "allow"})
