"""Real clients under `dibs run`, with no `dibs connect`, watched and steered from a phone."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.clients.harness import GEMINI_SHELL
from tests.clients.model import Builtin, Model, Shell, Tool, lease_token
from tests.clients.test_hooks import make_repository
from tests.http.pages.pages import button, opened
from tests.worker import eventually

# What follows `dibs run`, and what must be added so that it may run commands unasked.
AGENTS = {
    "claude": (["--", "claude"], ["--allowedTools", "Bash"]),
    "codex": (["--", "codex"], ["--sandbox", "workspace-write"]),
    "gemini": (["--", "gemini"], []),
    "gemini-acp": (["--acp", "--", "gemini", "--acp"], []),
    "opencode-acp": (["--acp", "--", "opencode", "acp"], []),
}
each_agent = pytest.mark.parametrize("client", AGENTS)
TOKENS = 1000


@pytest.fixture
def run(machine, server, agent):
    make_repository(machine)

    def run(client, model, *options, allowed=True, trusted=True):
        command, allowing = AGENTS[client]
        if not machine.has(command[command.index("--") + 1]):
            pytest.skip(f"{client} is not installed.")
        opencode = model.opencode_config | ({"permission": {"bash": "allow"}} if allowed else {})
        settings = {
            ".codex/config.toml": model.codex_config,
            ".gemini/settings.json": '{"security": {"auth": {"selectedType": "gemini-api-key"}}}',
            ".config/opencode/opencode.json": json.dumps(opencode),
        }
        for name, text in settings.items():
            (machine.home / name).parent.mkdir(parents=True, exist_ok=True)
            (machine.home / name).write_text(text)
        if trusted:
            machine.trust_in_gemini()
        if allowed:
            machine.allow_in_gemini("shell", GEMINI_SHELL)
        model.tokens = TOKENS
        env = model.env | {"DIBS_URL": server.url, "DIBS_TOKEN": agent.token}
        return machine.start("dibs", "run", *options, *command, *allowing * allowed, env=env)

    return run


def finished(runner, code=0):
    output = runner.communicate(timeout=150)[0]
    print(output)
    assert runner.returncode == code
    return output


def used(team):
    rows = team.rows("SELECT tokens, cost_usd FROM runs WHERE workspace_id = %(ws)s ORDER BY fencing")
    return [(row.tokens, row.cost_usd) for row in rows]


def replies(count):
    """The tokens of so many of the model's replies."""
    return count * (TOKENS + 1)


@each_agent
def test_a_phone_watches_the_log_and_steers_by_a_comment(client, run, team, owner, server, new_page, machine, shots):
    task, commented = team.task("Sweep the yard"), machine.work / "commented"

    def script():
        yield Shell("echo swept-'half'")
        request = yield Shell(f"until [ -e {commented} ]; do sleep 0.1; done")
        if "acp" in client and "Mind the roses" not in request:  # It had gone on before it could be interrupted.
            request = yield Shell("sleep 5")
        assert request.count("Mind the roses") == 1
        yield Tool("complete_task", leaseToken=lease_token(request), outcome="Swept.")
        yield "I swept **around** the roses."

    with Model(script()) as model:
        runner = run(client, model, "--once")
        page = opened(new_page, server, owner, f"/tasks/{task}", phone=True)
        expect(page.locator(".log")).to_contain_text("until [ -e", timeout=40_000)
        page.locator(".log-tool summary").first.click()
        expect(page.locator(".log-result").first).to_contain_text("swept-half")
        page.get_by_label("Write a comment").fill("Mind the roses")
        button(page, "Comment").click()
        expect(page.locator(".comment")).to_contain_text("Not delivered yet")
        commented.touch()
        expect(page.locator(".comment")).to_contain_text("Delivered to", timeout=30_000)
        finished(runner)
    expect(page.locator(".log-message strong")).to_have_text("around")
    shots(page, f"watched-{client}")
    assert team.state(task) == "done"


@each_agent
def test_an_answer_resumes_the_conversation_and_each_reply_is_counted_once(client, run, team, owner):
    task = team.task()

    def script():
        first = lease_token((yield Shell("echo remembered-'well'")))
        yield Tool("request_input", leaseToken=first, question="Which region?")
        request = yield "I asked."
        assert "remembered-well" in request and "Frankfurt" in request and lease_token(request) != first
        yield "Frankfurt it is."

    with Model(script()) as model:
        finished(run(client, model, "--once"))
        owner.resolve_item(itemId=team.inbox()[0]["id"], answer="Frankfurt")
        finished(run(client, model, "--once"))
    assert owner.fetch(id=task)["receipt"]["outcome"] == "Frankfurt it is."
    (first_tokens, first_cost), (second_tokens, second_cost) = used(team)
    # OpenCode gives the tokens of a turn's last reply only.
    assert (first_tokens, second_tokens) == (replies(1 if client == "opencode-acp" else 3), replies(1))
    if client in ("claude", "opencode-acp"):
        assert first_cost == pytest.approx(3 * second_cost) and second_cost > 0


@each_agent
def test_a_phone_pauses_and_stops_a_run_which_reports_what_it_used(client, run, team, owner, server, new_page, machine):
    task, begun = team.task(), machine.work / ".dibs/T-1/begun"

    def script():
        yield Shell("true")
        yield Shell("touch begun; sleep 100")

    with Model(script()) as model:
        runner = run(client, model, "--once")
        eventually(begun.exists, seconds=40)
        page = opened(new_page, server, owner, "/agents", phone=True)
        expect(page.locator(".last-line")).to_contain_text("touch begun")
        page.get_by_role("button", name=re.compile("^Pause .* on ")).click()
        expect(page.locator("#paused")).to_be_visible()
        button(page, f"Stop {task}").click()
        page.get_by_role("dialog").get_by_label("Reason").fill("Wrong yard")
        button(page.get_by_role("dialog"), "Stop").click()
        finished(runner)
    ((tokens, cost),) = used(team)
    assert (team.state(task), tokens) == ("backlog", None if client == "opencode-acp" else replies(2))
    assert client not in ("claude", "opencode-acp") or cost > 0


@pytest.mark.parametrize("client", ["claude", "gemini-acp", "opencode-acp"])
def test_a_phone_allows_one_command_and_denies_another(client, run, team, owner, server, new_page, machine, shots):
    task = team.task()
    allowed, denied = machine.work / ".dibs/T-1/allowed", machine.work / ".dibs/T-1/denied"

    def script():
        lease = lease_token((yield Shell("mkdir allowed && touch allowed/file")))
        yield Shell("mkdir denied && touch denied/file")
        yield Tool("complete_task", leaseToken=lease, outcome="Did half.")

    with Model(script()) as model:
        runner = run(client, model, "--once", "--ask", allowed=False)
        page = opened(new_page, server, owner, "/inbox", phone=True)
        for name, answer in (("allowed", "Allow once"), ("denied", "Deny")):
            item = page.locator(".item:visible")
            expect(item.locator("pre")).to_contain_text(f"mkdir {name} && touch {name}/file", timeout=40_000)
            shots(page, f"asked-{client}")
            item.get_by_role("button", name=answer).click()
        finished(runner)
    assert allowed.exists() and not denied.exists()
    assert team.state(task) == "done"


def test_claude_shows_the_exact_edit(run, team, owner, machine):
    team.task()
    menu = machine.work / ".dibs/T-1/menu"

    def script():
        yield Builtin("Write", file_path=str(menu), content="Soup\nBread\n")

    with Model(script()) as model:
        runner = run("claude", model, "--once", "--ask", allowed=False)
        (item,) = eventually(team.inbox, seconds=60)
        assert item["permission"] == {"tool": "Write", "action": f"file_path: {menu}\ncontent:\n  Soup\n  Bread\n  "}
        owner.resolve_item(itemId=item["id"], answer="Allow once")
        finished(runner)
    assert menu.read_text() == "Soup\nBread\n"


def test_a_run_is_stopped_when_it_passes_its_cost(run, team, owner):
    task = team.task()

    def script():
        for number in range(20):
            yield Shell(f"sleep 0.5; echo {number}")

    with Model(script()) as model:
        finished(run("claude", model, "--once", "--max-cost", "0.01"))
    assert "passed --max-cost of $0.01" in owner.fetch(id=task)["runs"][0]["note"]
    assert used(team)[0][1] >= 0.01


def test_a_resumed_run_may_cost_as_much_as_a_first_one(run, team, owner):
    task = team.task()

    def script():
        lease = lease_token((yield Shell("true")))
        yield Tool("request_input", leaseToken=lease, question="Which region?")
        yield "I asked."
        yield Shell("true")
        yield "Frankfurt it is."

    with Model(script()) as model:
        finished(run("claude", model, "--once"))
        owner.resolve_item(itemId=team.inbox()[0]["id"], answer="Frankfurt")
        three_replies = used(team)[0][1]
        finished(run("claude", model, "--once", "--max-cost", str(three_replies)))
    assert owner.fetch(id=task)["receipt"]["outcome"] == "Frankfurt it is."


def test_gemini_in_an_untrusted_folder_stops_with_the_fix(run, team):
    task = team.task()
    with Model(iter(())) as model:
        assert "add --skip-trust" in finished(run("gemini", model, "--drain", trusted=False), code=1)
    assert team.state(task) == "todo"
