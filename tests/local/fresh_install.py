"""`uv tool install` from a git URL, which ignores uv.lock, and then the loop. It needs the network.

uv run pytest tests/local/fresh_install.py
"""

import json
import os
import subprocess

import pytest
import requests

from tests.gunicorn import ROOT
from tests.local import install
from tests.worker import eventually


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """The `dibs` of the last commit, with the newest libraries that pyproject.toml allows."""
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
    folders = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    command = ["uv", "tool", "install", "--refresh", f"git+{ROOT.as_uri()}@{commit}"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | folders, check=True)
    monkeypatch.setattr(install, "DIBS", tmp_path / "bin" / "dibs")
    return install.DIBS


@pytest.mark.timeout(900)
def test_a_fresh_install_runs_the_loop(installed, tmp_path, endpoint):
    with install.Install(tmp_path, DIBS_OUTBOUND_ALLOW="127.0.0.1").up() as dibs:

        def admin(*arguments):
            command = [installed, "admin", *arguments, "--data", dibs.data]
            return subprocess.check_output(command, cwd=tmp_path, env=dibs.env, text=True).strip()

        def tool(name, **arguments):
            call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
            reply = requests.post(f"{dibs.url}/api/mcp", json=call, headers={"Authorization": f"Bearer {agent}"})
            return json.loads(reply.json()["result"]["content"][0]["text"])

        link = admin("add-person", "owner@example.com", "--workspace", "Workshop")
        dibs.owner = admin("token", "Terminal", "--person", "owner@example.com", "--scope", "person")
        agent = admin("token", "Agent", "--person", "owner@example.com", "--scope", "write")
        assert "owner@example.com" in requests.get(link).text
        client = requests.post(f"{dibs.url}/oauth/register", json={"redirect_uris": ["http://localhost/back"]})
        assert client.json()["client_id"]

        check = {"type": "http", "url": endpoint.page("/health")}
        task = dibs.call("POST /tasks", title="Ship it", columnId="Todo", verification=[check])["task"]["id"]
        lease = tool("start_task")["leaseToken"]
        assert tool("report_progress", leaseToken=lease, note="Halfway.")["ok"]
        assert tool("complete_task", leaseToken=lease, outcome="Shipped.")["state"] == "verifying"
        eventually(lambda: dibs.call(f"GET /tasks/{task}")["state"] == "done")  # The worker ran the check.
