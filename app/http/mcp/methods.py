"""The MCP methods that Dibs answers, in every revision of the protocol."""

from importlib import metadata
from typing import Any

from mcp import MCPError
from mcp_types import INVALID_PARAMS, METHOD_NOT_FOUND, SERVER_INFO_META_KEY
from mcp_types.methods import validate_client_request
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION, MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from app.accounts.usage import admit
from app.change import identify
from app.core.actors import Caller
from app.http.mcp.instructions import INSTRUCTIONS
from app.http.mcp.prompts import get_prompt, listed_prompts
from app.http.mcp.tools import call_tool, listed

Result = dict[str, Any]

SERVER_INFO = {"name": "dibs", "title": "Dibs", "version": metadata.version("dibs")}
CAPABILITIES: Result = {"tools": {}, "prompts": {}}
# What a list holds depends on the caller's scope, which a person may narrow at any time.
_CACHING = {"ttlMs": 60_000, "cacheScope": "private"}
_MODERN_FIELDS = {"resultType": "complete", "_meta": {SERVER_INFO_META_KEY: SERVER_INFO}}


def run_method(caller: Caller, version: str, method: str, params: Result | None, *, loop: bool) -> Result:
    """Raises MCPError. With `loop`, only a working agent's tools are offered."""
    modern = version in MODERN_PROTOCOL_VERSIONS
    _validate(method, version, params)
    params = params or {}
    if method == "tools/call":
        result = call_tool(caller, params["name"], params.get("arguments"), loop)
    else:
        admit(caller)
        result = _run_other_method(caller, method, params, loop)
        if modern and (method.endswith("/list") or method == "server/discover"):
            result |= _CACHING
    return result | _MODERN_FIELDS if modern else result


def _validate(method: str, version: str, params: Result | None) -> None:
    try:
        validate_client_request(method, version, params)
    except KeyError:
        raise MCPError(METHOD_NOT_FOUND, "Method not found") from None
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise MCPError(INVALID_PARAMS, f"{'.'.join(map(str, first['loc']))!a}: {first['msg']}") from None


def _run_other_method(caller: Caller, method: str, params: Result, loop: bool) -> Result:
    actor = identify(caller)
    about = {"capabilities": CAPABILITIES, "instructions": INSTRUCTIONS}
    match method:
        case "initialize":
            wanted = params["protocolVersion"]
            agreed = wanted if wanted in HANDSHAKE_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION
            return {"protocolVersion": agreed, "serverInfo": SERVER_INFO, **about}
        case "server/discover":
            return {"supportedVersions": MODERN_PROTOCOL_VERSIONS, **about}
        case "ping":
            return {}
        case "tools/list":
            return {"tools": listed(actor.scope, loop)}
        case "prompts/list":
            return {"prompts": listed_prompts(actor.scope, loop)}
        case "prompts/get":
            return get_prompt(actor.scope, params["name"], params.get("arguments") or {}, loop)
        case "resources/list":
            return {"resources": []}
        case "resources/templates/list":
            return {"resourceTemplates": []}
    raise MCPError(METHOD_NOT_FOUND, "Method not found")
