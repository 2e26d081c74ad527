"""Operations as MCP tools."""

from difflib import get_close_matches
from functools import cache

from mcp import MCPError
from mcp_types import INVALID_PARAMS

from app.accounts.usage import admit
from app.change import identify
from app.core.actors import Caller, Scope
from app.core.catalogue import Operation
from app.core.observe.requests import refused_at_door
from app.core.refusals import ROUTINE, Code, Refusal
from app.core.replies import fitted
from app.core.schemas import Schema, tool_schema
from app.dispatch import OPERATIONS, call

TOOLS = {name: operation for name, operation in OPERATIONS.items() if operation.tool}
# ChatGPT's research mode reads these two as structured content. For the rest it would only double the bytes.
_STRUCTURED = {"search", "fetch"}
# Some clients load one tool at a time, so these repeat what an earlier tool has said of an argument.
_LOOP = {"get_my_work", "start_task", "report_progress", "request_input", "complete_task", "release_task"}


@cache
def listed(scope: Scope) -> list[Schema]:
    explained: set[tuple[str, str]] = set()
    return [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool_schema(tool.args, set() if tool.name in _LOOP else explained),
            "annotations": _hints(tool),
        }
        for tool in TOOLS.values()
        if tool.scope <= scope
    ]


def _hints(tool: Operation) -> dict[str, bool]:
    return {"destructiveHint": tool.destructive} if tool.writes else {"readOnlyHint": True}


def call_tool(caller: Caller, name: str, arguments: object) -> dict[str, object]:
    if name not in TOOLS:
        admit(caller)
        known = [tool["name"] for tool in listed(identify(caller).scope)]
        nearest = get_close_matches(name[:64], known, n=1, cutoff=0)[0]
        raise MCPError(INVALID_PARAMS, f"Unknown tool {name[:64]!a}. Did you mean {nearest}?")
    try:
        admit(caller)
        reply, text = fitted(call(caller, name, arguments))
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
