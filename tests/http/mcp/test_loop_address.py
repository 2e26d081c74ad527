"""`/api/mcp/loop` is the same server, with fewer tools."""

import json

import pytest
import requests


@pytest.fixture
def rpc(server, agent):
    def send(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return requests.post(f"{server.url}/api/mcp/loop", json=message, headers=agent.headers).json()

    return send


def test_it_runs_the_loop_and_says_where_the_other_tools_are(rpc, team):
    names = {tool["name"] for tool in rpc("tools/list")["result"]["tools"]}
    assert {"start_task", "complete_task", "request_input", "fetch"} <= names
    assert not {"trash_task", "update_task", "create_sprint"} & names
    started = rpc("tools/call", name="start_task", arguments={"title": "Fix the menu"})
    assert team.state(json.loads(started["result"]["content"][0]["text"])["task"]["id"]) == "doing"
    assert "trash_task is at /api/mcp." in rpc("tools/call", name="trash_task", arguments={})["error"]["message"]


@pytest.mark.parametrize("path", ["/api/mcp", "/api/mcp/loop"])
def test_sign_in_starts_from_metadata_that_names_the_address_called(server, path):
    challenge = requests.get(server.url + path).headers["WWW-Authenticate"]
    assert requests.get(challenge.split('"')[1]).json()["resource"] == server.url + path
