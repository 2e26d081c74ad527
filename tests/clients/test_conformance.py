"""The official conformance suite and Inspector. Scenarios that need the suite's own fixture tools do not apply."""

import json
import re
import socket
from pathlib import Path

import pytest

from tests.clients.harness import FOLDER
from tests.gunicorn import running_server
from tests.http.oauth.client import OAuthClient
from tests.http.oauth.test_sdk_client import approve
from tests.team import Team

MODULES = Path(FOLDER) / "node_modules"
STABLE, NEXT = (MODULES / name / "dist/index.js" for name in ("@modelcontextprotocol/conformance", "conformance-next"))
ALWAYS = ["tools-list", "prompts-list", "resources-list", "dns-rebinding-protection"]
HANDSHAKE = [*ALWAYS, "server-initialize", "ping"]
STATELESS = [*ALWAYS, "server-stateless", "caching", "http-header-validation", "server-sse-multiple-streams"]


@pytest.fixture(scope="module")
def address(services, tmp_path_factory):
    settings = {"GUNICORN_CMD_ARGS": "-c python:tests.clients.with_token", "CONFORMANCE_TOKEN": Team().agent().token}
    with running_server(tmp_path_factory.mktemp("conformance"), **settings) as server:
        yield f"{server.url}/api/mcp"


def assert_conforms(results):
    checks = [check for path in results.rglob("checks.json") for check in json.loads(path.read_text())]
    failed = [check for check in checks if check["status"] == "FAILURE"]
    assert [check for check in failed if "does not list the diagnostic tool" not in check["errorMessage"]] == []
    assert any(check["status"] == "SUCCESS" for check in checks)


@pytest.mark.parametrize(
    ("suite", "version", "scenario"),
    [pytest.param(STABLE, "2025-11-25", each, id=f"handshake-{each}") for each in HANDSHAKE]
    + [pytest.param(NEXT, "2026-07-28", each, id=f"stateless-{each}") for each in STATELESS],
)
def test_the_endpoint_conforms(machine, address, tmp_path, suite, version, scenario):
    options = ["--url", address, "--scenario", scenario, "--spec-version", version, "-o", tmp_path / "results"]
    machine.start("node", suite, "server", *options).communicate()
    assert_conforms(tmp_path / "results")


def test_the_authorization_server_conforms(machine, server, owner, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    client = OAuthClient(redirect_uris=["http://127.0.0.1/callback"])
    options = ["--url", server.url, "--client-id", client.id, "--port", str(port), "-o", tmp_path / "results"]
    suite = machine.start("node", NEXT, "authorization", *options, "--resource", f"{server.url}/api/mcp")
    address = next(found[0] for line in suite.stdout if (found := re.search(r"http\S+/authorize\?\S+", line)))
    approve(address, owner.cookies(server.url))
    assert "authorization-code-grant: 0 passed" not in suite.communicate()[0]
    assert_conforms(tmp_path / "results")


def test_inspector_finds_every_schema_portable(machine, server, owner):
    options = ["--transport", "http", "--header", f"Authorization: Bearer {owner.token}", "--method", "tools/list"]
    said = machine.run("node", MODULES / ".bin/mcp-inspector", "--cli", f"{server.url}/api/mcp", *options, "--strict")
    # Its findings would follow the list, and so make this invalid JSON.
    assert "resolve_item" in [tool["name"] for tool in json.loads(said)["tools"]]
