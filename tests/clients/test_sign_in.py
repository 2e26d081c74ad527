"""Real clients follow the Connections page: they sign in through the consent page in Chromium, and call tools."""

import os
import pty
import re
import shlex

import pytest
from playwright.sync_api import expect

from tests.clients.model import Model, Tool, lease_token
from tests.clients.test_hooks import HEADLESS, prepare_for_headless


@pytest.fixture
def page(owner, server, new_page):
    return owner.sign_in(new_page(), server)


@pytest.fixture
def terminal(machine):
    """Starts a command under a terminal; gives the process, the address that it wants opened, and its keyboard."""
    opened = []

    def start(*command):
        ours, theirs = pty.openpty()
        opened.append(ours)
        process = machine.start(*command, stdin=theirs, stdout=theirs, stderr=theirs, env={"BROWSER": "true"})
        os.close(theirs)
        said = ""
        while not (found := re.search(r"http://[\w.:]+/oauth/authorize\?[!-~]+(?=[\s\a\x1b])", said)):
            try:
                said += os.read(ours, 65536).decode(errors="replace")
            except OSError:
                pytest.fail(said)
        return process, found[0]

    yield start
    for each in opened:
        os.close(each)


def set_up_lines(page, server, client):
    page.goto(f"{server.url}/settings/connections?client={client}")
    return [shlex.split(line) for line in page.locator("#set-up pre").first.inner_text().splitlines()]


def allow(page, process, address, choice=None):
    consent = page.context.new_page()
    consent.goto(address)
    if choice:
        consent.get_by_label(choice).check()
    consent.get_by_role("button", name="Allow").click()
    assert process.wait(60) == 0
    page.bring_to_front()


def works_a_task(machine, team, client):
    """The name under which it held the task."""
    task = team.task()

    def script():
        lease = lease_token((yield Tool("start_task", id=task)))
        yield Tool("complete_task", leaseToken=lease, outcome="Done.")

    with Model(script()) as model:
        config = machine.home / ".codex/config.toml"
        if client == "codex":
            config.write_text(model.codex_config + "[mcp_servers" + config.read_text().split("[mcp_servers", 1)[1])
        prepare_for_headless(machine, client)
        machine.run(*HEADLESS[client], env=model.env)
    assert team.state(task) == "done"
    return team.owner.get_task_history(id=task)["events"][-1]["actor"]


@pytest.mark.parametrize(("client", "name"), [("claude", "Claude Code"), ("codex", "Codex")])
def test_it_signs_in_works_refreshes_and_signs_in_again(
    client, name, machine, terminal, page, team, owner, server, clock
):
    *adding, signing_in = set_up_lines(page, server, client)
    for command in adding:
        machine.run(*command)
    allow(page, *terminal(*signing_in))
    expect(page.locator("#arrival")).to_contain_text(f"{name} arrived")
    assert works_a_task(machine, team, client) == name

    clock.advance(hours=9)
    assert works_a_task(machine, team, client) == name

    if client == "claude":  # Its second sign-in is at the loop's address.
        machine.run("dibs", "connect", client, "--url", server.url, "--loop")
    allow(page, *terminal(client, "mcp", "login", "dibs"), f"Replace {name}")
    assert works_a_task(machine, team, client) == name
    assert [each["name"] for each in owner.list_connections()["connections"] if "client" in each] == [name]


def test_gemini_connects_with_a_token_from_the_page(machine, page, team, server):
    page.goto(f"{server.url}/settings/connections")
    page.get_by_role("button", name="Make a token").click()
    page.get_by_label("Name", exact=True).fill("Gemini")
    page.get_by_role("button", name="Make token").click()
    (machine.home / ".gemini").mkdir()
    (machine.home / ".gemini/settings.json").write_text('{"security": {"auth": {"selectedType": "gemini-api-key"}}}')
    machine.trust_in_gemini()
    machine.run(*shlex.split(page.locator("pre", has_text="gemini mcp add").inner_text()))
    assert "Connected" in machine.run("gemini", "mcp", "list")
    assert works_a_task(machine, team, "gemini") == "Gemini"
