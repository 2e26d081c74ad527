"""What an agent's context pays for Dibs."""

import json

import pytest
import requests


@pytest.fixture
def rpc(server):
    def send(client, method, path="/api/mcp", **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return requests.post(server.url + path, json=message, headers=client.headers)

    return send


@pytest.fixture
def text_of(rpc, agent):
    def call(tool, **arguments):
        text = rpc(agent, "tools/call", name=tool, arguments=arguments).json()["result"]["content"][0]["text"]
        assert text.startswith('{"ok":true'), text
        return text.encode()

    return call


@pytest.mark.parametrize(("path", "tools", "limit"), [("/api/mcp", 43, 17_500), ("/api/mcp/loop", 12, 6700)])
def test_the_longest_list_of_tools_an_owners_fits_its_budget(rpc, owner, path, tools, limit):
    listed = rpc(owner, "tools/list", path).json()["result"]["tools"]
    read = [{name: tool[name] for name in ("name", "description", "inputSchema")} for tool in listed]
    assert len(read) >= tools
    assert len(json.dumps(read, separators=(",", ":"))) <= limit


def test_starting_renewing_and_completing_a_bare_task_fit_in_700_bytes(team, text_of):
    team.task("Fix the flaky login test")
    started = text_of("start_task")
    lease = json.loads(started)["leaseToken"]
    renewed = text_of("report_progress", leaseToken=lease)
    completed = text_of("complete_task", leaseToken=lease, outcome="Done.")
    assert len(started + renewed + completed) <= 700


def test_a_list_of_fifty_fits_in_6_000_bytes_whatever_their_descriptions(owner, text_of):
    task = {"description": "Long. " * 500, "priority": "high", "labels": ["bug"], "columnId": "Todo"}
    owner.bulk_create_tasks(tasks=[task | {"title": f"Fix the flaky login test {n}"} for n in range(60)])
    listed = text_of("list_tasks")
    assert len(json.loads(listed)["tasks"]) == 50
    assert len(listed) <= 6000


def test_a_loop_tool_explains_its_arguments_without_the_other_tools(rpc, owner):
    tools = {
        tool["name"]: tool["inputSchema"]["properties"] for tool in rpc(owner, "tools/list").json()["result"]["tools"]
    }
    assert all("description" in tools[name]["waitSeconds"] for name in ("get_my_work", "start_task", "request_input"))
    assert all("description" in tools[name]["leaseToken"] for name in ("report_progress", "complete_task"))
