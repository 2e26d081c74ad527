import json
import sys
from pathlib import Path

import pytest
import requests
from playwright.sync_api import expect

OVER_MCP = """
import json, os, pathlib, requests
login = pathlib.Path.home() / ".config/dibs/login.json"
login.write_text(json.dumps(json.loads(login.read_text()) | {"token": "dibs_expired", "expiresAt": 0}))
dibs = json.load(open(os.environ["DIBS_MCP_CONFIG"]))["mcpServers"]["dibs"]
receipt = {"leaseToken": os.environ["DIBS_LEASE_TOKEN"], "outcome": "Over MCP."}
call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "complete_task", "arguments": receipt}}
assert requests.post(dibs["url"], json=call).status_code == 403
requests.post(dibs["url"], json=call, headers=dibs["headers"]).raise_for_status()
"""


@pytest.fixture
def saved(home):
    return home / ".config/dibs/login.json"


@pytest.fixture
def consent(terminal, server, owner, new_page):
    def consent(button):
        process = terminal.start("login", server.url, "--no-browser")
        page = owner.sign_in(new_page(), server)
        page.goto(next(line for line in process.stdout if line.startswith("http")))
        page.get_by_role("button", name=button).click()
        # Closing the browser in the middle of this navigation can hang.
        expect(page.get_by_text("You can close this tab")).to_be_visible()
        return process

    return consent


def test_a_browser_login_is_an_agents_outlasts_its_token_and_is_revoked_at_logout(
    consent, terminal, team, saved, server
):
    assert "with the full scope" in terminal.finish(consent("Allow"))
    assert saved.stat().st_mode & 0o777 == 0o600
    terminal("inbox", code=5)
    task = team.task()
    terminal.finish(terminal.start("run", "--once", "--", sys.executable, "-c", OVER_MCP))
    assert terminal.json("show", task)["receipt"]["outcome"] == "Over MCP."
    name = f"{Path(sys.executable).name} (Dibs CLI)"
    assert terminal.json("show", task)["runs"][0]["holder"] == terminal.json("runners")["runners"][0]["name"] == name
    token = json.loads(saved.read_text())["token"]
    terminal("logout")
    assert not saved.exists()
    assert requests.get(f"{server.url}/api/v1/me", headers={"Authorization": f"Bearer {token}"}).status_code == 401


def test_a_denied_login_saves_nothing(consent, terminal, saved):
    assert "not approved" in terminal.finish(consent("Deny"), code=5)
    assert not saved.exists()


def test_a_persons_token_is_saved_only_on_purpose(terminal, server, owner, agent, saved):
    assert "--person" in terminal("login", server.url, "--token", owner.token, code=5)
    assert "full scope" in terminal("login", server.url, "--person", "--token", agent.token, code=5)
    terminal("login", server.url, "--token", "dibs_mistyped", code=5)
    assert not saved.exists()
    terminal("login", server.url, "--person", input=f"{owner.token}\n")
    assert terminal("inbox") == "Nothing is waiting for you.\n"


def test_a_saved_token_goes_only_to_its_own_server(terminal, server, agent, nowhere, monkeypatch):
    terminal("login", f"{server.url}/", "--token", "-", input=f"{agent.token}\n")
    assert terminal("list") == "No tasks.\n"
    monkeypatch.setenv("DIBS_URL", nowhere)
    assert "not logged in" in terminal("list", code=5)


def test_a_damaged_login_counts_as_none(terminal, saved, nowhere, monkeypatch):
    saved.parent.mkdir(parents=True)
    saved.write_text('{"url": ')
    monkeypatch.setenv("DIBS_URL", nowhere)
    assert "dibs login" in terminal("list", code=5)
    terminal("logout")
    assert not saved.exists()


@pytest.mark.parametrize("url", ["http://localhost:99999", f"http://{'a' * 64}.localhost"])
def test_an_address_that_cannot_be_one_is_never_tried(terminal, url):
    assert "is not a URL" in terminal("connect", "claude", "--url", url, code=1)


def test_a_token_that_the_server_finds_expired_is_refreshed(consent, terminal, clock):
    terminal.finish(consent("Allow"))
    clock.advance(hours=9)
    assert terminal("list") == "No tasks.\n"
