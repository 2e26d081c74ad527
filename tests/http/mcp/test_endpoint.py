import asyncio
import json

import pytest
import requests
from mcp_types.methods import validate_server_result

from app.http.mcp.instructions import INSTRUCTIONS
from tests.sdk import connected, use
from tests.steps import start

MODERN = "2026-07-28"
HANDSHAKE = ["2025-03-26", "2025-06-18", "2025-11-25"]


@pytest.fixture
def post(server, agent):
    def post(body, *, path="/api/mcp", **headers):
        data = body if isinstance(body, bytes) else json.dumps(body)
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return requests.post(server.url + path, data, headers=agent.headers | named, allow_redirects=False)

    return post


@pytest.fixture
def rpc(post):
    def rpc(version, method, **params):
        headers = {"MCP_Protocol_Version": version}
        if version == MODERN:
            params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": version,
                "io.modelcontextprotocol/clientCapabilities": {},
            }
            headers |= {"Mcp_Method": method} | ({"Mcp_Name": params["name"]} if "name" in params else {})
        return post({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, **headers)

    return rpc


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_sdk_client_works_a_task(team, server, agent, mode):
    task = team.task()

    async def work():
        async with connected(server.url, agent.token, mode) as client:
            assert client.instructions == INSTRUCTIONS
            assert "start_task" in [tool.name for tool in (await client.list_tools()).tools]
            run = await use(client, "start_task")
            await use(client, "complete_task", leaseToken=run["leaseToken"], outcome="Done.")
            return client.protocol_version

    assert asyncio.run(work()) == (MODERN if mode == "auto" else HANDSHAKE[-1])
    assert team.state(task) == "done"


@pytest.mark.parametrize("version", [*HANDSHAKE, MODERN])
def test_every_result_is_valid_in_its_revision(team, rpc, version):
    hello = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    calls = [("server/discover", {})] if version == MODERN else [("initialize", hello), ("ping", {})]
    calls += [("tools/list", {}), ("resources/templates/list", {})]
    calls += [("tools/call", {"name": "fetch", "arguments": {"id": team.task()}})]
    for method, params in calls:
        response = rpc(version, method, **params)
        assert "Mcp-Session-Id" not in response.headers
        result = response.json()["result"]
        validate_server_result(method, version, result)
        assert result.get("protocolVersion", version) == version
    assert result["structuredContent"] == json.loads(result["content"][0]["text"])


def test_only_a_callers_mistake_is_an_error(team, rpc, rival):
    task = team.task()
    start(rival, task)
    for name, arguments, code, is_error in [
        ("start_task", {"id": task}, "already_claimed", False),
        ("update_task", {"id": task, "title": "New"}, "locked_by_other", True),
        ("fetch", {"id": "T-9"}, "not_found", True),
        ("create_task", {"title": "\ud800"}, "invalid_input", True),
        ("list_inbox", {}, "forbidden", True),
    ]:
        result = rpc(MODERN, "tools/call", name=name, arguments=arguments).json()["result"]
        assert (json.loads(result["content"][0]["text"])["code"], result["isError"]) == (code, is_error)


def test_schemas_are_flat_and_texts_are_short_enough(rpc):
    tools = rpc(MODERN, "tools/list").json()["result"]["tools"]

    def check(schema):
        assert isinstance(schema["type"], str)
        assert not {"$ref", "anyOf", "oneOf", "allOf", "default"} & set(schema)
        assert (schema["type"] == "array") == ("items" in schema)
        for each in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
            check(each)

    for tool in tools:
        check(tool["inputSchema"])
    assert max(len(INSTRUCTIONS), *(len(tool["description"]) for tool in tools)) <= 2048
    assert "executionId" not in json.dumps(tools)


@pytest.mark.parametrize("method", ["GET", "POST", "DELETE"])
@pytest.mark.parametrize("headers", [{}, {"Authorization": "Bearer dibs_wrong"}])
def test_401_comes_before_anything_else(server, method, headers):
    response = requests.request(method, f"{server.url}/api/mcp", headers=headers)
    assert (response.status_code, response.json()["code"]) == (401, "unauthorized")
    assert f'resource_metadata="{server.url}/.well-known/' in response.headers["WWW-Authenticate"]


def test_the_transports_small_rules(server, agent, post):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert requests.get(f"{server.url}/api/mcp", headers=agent.headers).status_code == 405
    assert post(ping, path="/api/mcp/").status_code == 200
    assert post(notice).status_code == 202
    assert post(ping, Origin="https://elsewhere.example").status_code == 403
    assert post(ping, MCP_Protocol_Version="1999-01-01").status_code == 400
    assert post([ping, notice, ping | {"id": "b"}]).json() == [
        {"jsonrpc": "2.0", "id": id, "result": {}} for id in (1, "b")
    ]
    assert post([ping], MCP_Protocol_Version="2025-06-18").status_code == 400


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"{", -32700),
        (b"\xff\xfe\x00", -32700),
        (b"[" * 100_000, -32700),
        (b'{"id":' + b"9" * 5000 + b"}", -32700),
        (b"7", -32600),
        ([], -32600),
        ({"id": 1, "method": "ping"}, -32600),
        ({"jsonrpc": "2.0", "id": {}, "method": "ping"}, -32600),
        ({"jsonrpc": "2.0", "id": "\ud800", "method": "ping"}, -32600),
        ({"jsonrpc": "2.0", "id": 1, "method": ["ping"]}, -32600),
        ({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": []}, -32600),
        ({"jsonrpc": "2.0", "id": 1, "method": "\ud800"}, -32601),
        ({"jsonrpc": "2.0", "id": 1, "method": "tools/call"}, -32602),
        ({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "\ud800"}}, -32602),
        ({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "fetch", "arguments": 3}}, -32602),
    ],
    ids=lambda value: ascii(value)[:40],
)
def test_malformed_messages_get_json_rpc_errors(post, body, code):
    assert post(body).json()["error"]["code"] == code


def test_an_oversized_body_is_refused(post):
    response = post(b" " * (4 * 2**20 + 1))
    assert (response.status_code, response.json()["field"]) == (413, "body")


def test_every_modern_result_names_the_server(rpc):
    result = rpc(MODERN, "tools/call", name="list_columns").json()["result"]
    assert result["_meta"]["io.modelcontextprotocol/serverInfo"]["name"] == "dibs"


@pytest.mark.parametrize(("version", "status"), [(MODERN, 202), (HANDSHAKE[1], 202), ("1999-01-01", 400)])
def test_a_notification_is_held_to_its_version_header(post, version, status):
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert post(notification, MCP_Protocol_Version=version).status_code == status
