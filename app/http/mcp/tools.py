"""Operations as MCP tools."""

from base64 import b64encode
from difflib import get_close_matches
from functools import cache

from mcp import MCPError
from mcp_types import INVALID_PARAMS

from app.accounts.usage import admit
from app.change import identify
from app.core.actors import Caller, Scope
from app.core.catalogue import Operation
from app.core.mcp_addresses import CLAIMING_TOOLS, MCP_PATH, WORKING_TOOLS
from app.core.observe.requests import refused_at_door
from app.core.refusals import ROUTINE, Code, Refusal
from app.core.replies import fitted
from app.dispatch import OPERATIONS, call
from app.files.reading import image_for_model
from app.http.schemas import Schema, tool_schema

TOOLS = {name: operation for name, operation in OPERATIONS.items() if operation.tool}
# ChatGPT's research mode reads these two as structured content. For the rest it would only double the bytes.
_STRUCTURED = {"search", "fetch"}
# Some clients load one tool at a time, so these repeat what an earlier tool has said of an argument.
_SELF_CONTAINED = {"get_my_work", "start_task", "report_progress", "request_input", "complete_task", "release_task"}
# Every write accepts `idempotencyKey`. The tool list spends bytes on it only where a plain repeat could act twice.
_LIST_IDEMPOTENCY_KEY = {
    "create_task",
    "bulk_create_tasks",
    "update_task",
    "move_task",
    "add_comment",
    "force_release",
    "stop_task",
}
LOOP_TOOLS = {name: TOOLS[name] for name in TOOLS if name in CLAIMING_TOOLS + WORKING_TOOLS}
# A working agent only files what it comes across, so the loop's address lists few of a new task's fields.
_LOOP_FIELDS = {"create_task": ("title", "description", "columnId", "parentId", "dependsOn", "leaseToken")}


@cache
def listed(scope: Scope, loop: bool = False) -> list[Schema]:
    fields = _LOOP_FIELDS if loop else {}
    explained: set[tuple[str, str]] = set()
    return [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool_schema(
                tool.args,
                set() if tool.name in _SELF_CONTAINED else explained,
                only=fields.get(tool.name, ()),
                omit=() if tool.name in _LIST_IDEMPOTENCY_KEY else ("idempotencyKey",),
            ),
            "annotations": _hints(tool),
        }
        for tool in (LOOP_TOOLS if loop else TOOLS).values()
        if tool.scope <= scope
    ]


def _hints(tool: Operation) -> dict[str, bool]:
    """Without `openWorldHint: false`, Codex wants a person's approval for each write, and refuses it when headless."""
    return {"destructiveHint": tool.destructive, "openWorldHint": False} if tool.writes else {"readOnlyHint": True}


def _with_image(caller: Caller, file_id: str, text: str) -> dict[str, object]:
    """It has no structured content, which some clients would show their model in place of the image."""
    media_type, data = image_for_model(caller, file_id)
    image = {"type": "image", "mimeType": media_type, "data": b64encode(data).decode()}
    return {"content": [{"type": "text", "text": text}, image], "isError": False}


def call_tool(caller: Caller, name: str, arguments: object, loop: bool) -> dict[str, object]:
    if name not in (LOOP_TOOLS if loop else TOOLS):
        admit(caller)
        known = [tool["name"] for tool in listed(identify(caller).scope, loop)]
        if name in TOOLS:
            raise MCPError(INVALID_PARAMS, f"{name} is at {MCP_PATH}. This address has only {', '.join(known)}.")
        nearest = get_close_matches(name[:64], known, n=1, cutoff=0)[0]
        raise MCPError(INVALID_PARAMS, f"Unknown tool {name[:64]!a}. Did you mean {nearest}?")
    try:
        admit(caller)
        reply, text = fitted(call(caller, name, arguments))
        if name == "fetch" and "width" in reply:
            return _with_image(caller, reply["id"], text)
    except Refusal as refusal:
        if refusal.code in (Code.UNAUTHORIZED, Code.UNAVAILABLE):
            raise  # These are for the client, not the model, so they travel as HTTP statuses.
        refused_at_door(refusal)
        return {
            "content": [{"type": "text", "text": fitted(refusal.reply())[1]}],
            "isError": refusal.code not in ROUTINE,
        }
    result: dict[str, object] = {"content": [{"type": "text", "text": text}], "isError": False}
    return result | {"structuredContent": reply} if name in _STRUCTURED else result
