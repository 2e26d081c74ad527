"""Real clients, set up by `dibs connect` or started by `dibs run`. The scripts never call `report_progress`."""

import json
import subprocess
import threading

import pytest

from tests.clients.harness import GEMINI_DIBS_TOOLS, GEMINI_SHELL
from tests.clients.model import Model, Shell, Tool, lease_token
from tests.worker import eventually

LEASE = 4
# As docs/hooks-and-runner.md gives them under "Headless, without the runner".
HEADLESS = {
    "claude": ["claude", "-p", "Work.", "--allowedTools", "mcp__dibs,Bash"],
    "codex": ["codex", "exec", "Work."],
    "gemini": ["gemini", "-p", "Work."],
}
each_client = pytest.mark.parametrize("client", HEADLESS)


def trust_codex_hooks(machine):
    """What `/hooks` writes when the user approves them."""
    codex = machine.start("codex", "app-server", stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    hello = {"clientInfo": {"name": "tests", "version": "1"}}
    for number, (method, params) in enumerate([("initialize", hello), ("hooks/list", {})]):
        print(json.dumps({"id": number, "method": method, "params": params}), file=codex.stdin, flush=True)
        reply = next(reply for reply in map(json.loads, codex.stdout) if reply.get("id") == number)
    codex.communicate()
    with (machine.home / ".codex/config.toml").open("a") as config:
        for hook in reply["result"]["data"][0]["hooks"]:
            config.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')


@pytest.fixture
def set_up(machine, server, agent):
    def doctor():
        return machine.start("dibs", "doctor", env={"DIBS_URL": server.url}).communicate()[0]

    def set_up(client, model, *options, connect=True, headless=True):
        settings = {
            ".codex/config.toml": model.codex_config,
            ".gemini/settings.json": '{"security": {"auth": {"selectedType": "gemini-api-key"}}}',
        }
        for name, text in settings.items():
            (machine.home / name).parent.mkdir(exist_ok=True)
            (machine.home / name).write_text(text)
        machine.trust_in_gemini()
        if headless:
            prepare_for_headless(machine, client)
        if connect:
            machine.run("dibs", "connect", client, "--url", server.url, "--token", agent.token, *options)
        if connect and client == "codex":
            assert "not trusted" in doctor()
            trust_codex_hooks(machine)
        assert not connect or "hooks are in place" in doctor()

    return set_up


def prepare_for_headless(machine, client):
    if client == "codex":
        machine.run("git", "init")
    if client == "gemini":
        machine.allow_in_gemini("dibs", GEMINI_DIBS_TOOLS)
        machine.allow_in_gemini("shell", GEMINI_SHELL)


def make_repository(machine):
    (machine.home / ".gitconfig").write_text("[user]\nname = Agent\nemail = agent@example.com\n")
    machine.run("git", "init")
    machine.run("git", "commit", "--allow-empty", "--message=Begin")


def endings(team, task):
    return [run.get("ending") for run in team.owner.fetch(id=task)["runs"]]


@each_client
def test_a_short_lease_is_held_through_one_long_command(client, machine, set_up, team):
    task = team.task()

    def script():
        lease = lease_token((yield Tool("start_task", id=task, ttlSeconds=LEASE)))
        assert "slept-well" in (yield Shell(f"sleep {4 * LEASE}; echo slept-'well'"))
        yield Tool("complete_task", leaseToken=lease, outcome="Done.")

    with Model(script()) as model:
        set_up(client, model)
        machine.run(*HEADLESS[client], env=model.env)
    assert (team.state(task), endings(team, task)) == ("done", ["completed"])
    assert "dibs/SKILL.md" in model.requests[0] or "Work on tasks from the Dibs board" in model.requests[0]


@each_client
def test_a_queue_is_worked_at_the_loop_address_with_each_lease_kept(client, machine, set_up, team):
    tasks = [team.task(), team.task()]

    def script():
        request = yield Tool("start_task", ttlSeconds=LEASE)
        assert "bulk_create_tasks" not in model.requests[0]
        for _ in tasks:
            lease = lease_token(request)
            yield Shell(f"sleep {2 * LEASE}")
            request = yield Tool("complete_task", leaseToken=lease, outcome="Done.", next=True)
        assert "Only tasks in Todo are handed out" in request

    with Model(script()) as model:
        set_up(client, model, "--loop")
        machine.run(*HEADLESS[client], env=model.env)
    assert [endings(team, task) for task in tasks] == [["completed"]] * 2
    assert "no receipt yet" not in model.requests[-1] and "The lease is lost" not in model.requests[-1]


@each_client
def test_the_model_hears_an_answer_a_comment_and_a_lost_lease(client, machine, set_up, team, owner):
    task = team.task()

    def hears(text):
        for _ in range(20):
            if text in (yield Shell("sleep 0.5")):
                return
        raise AssertionError(f"The model was never told {text}.")

    def script():
        lease = lease_token((yield Tool("start_task", id=task, ttlSeconds=LEASE)))
        yield Tool("request_input", leaseToken=lease, question="Which region?")
        owner.resolve_item(itemId=team.inbox()[0]["id"], answer="Frankfurt")
        yield from hears("Frankfurt")
        owner.add_comment(id=task, body="Mind the quota")
        yield from hears("Mind the quota")
        owner.force_release(id=task, reason="Plans changed")
        yield from hears("Plans changed")

    with Model(script()) as model:
        set_up(client, model)
        machine.run(*HEADLESS[client], env=model.env)
    assert "The lease is lost" in model.requests[-1]


@each_client
def test_stopping_without_a_receipt_gets_one_reminder_and_exit_releases(client, machine, set_up, team):
    task = team.task()

    def script():
        yield Tool("start_task", id=task)
        assert "no receipt yet" in (yield "That will do.")
        yield "Even so."
        raise AssertionError("It was reminded twice.")

    with Model(script()) as model:
        set_up(client, model)
        machine.run(*HEADLESS[client], env=model.env)
    assert len(model.requests) == 3
    eventually(lambda: endings(team, task) == ["released"])


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_the_token_comes_back_after_a_real_compaction(client, machine, set_up, team):
    task = team.task()

    def script():
        lease = lease_token((yield Tool("start_task", id=task)))
        for _ in range(3):
            yield Shell("true")
        model.tokens = 990_000
        request = yield Shell("true")
        model.tokens = 1
        while "fencingToken" in request:
            request = yield "<summary>Some work was begun.</summary>"
        assert f"you hold {task}" in request and lease_token(request) == lease
        yield Tool("complete_task", leaseToken=lease, outcome="Done.")

    with Model(script()) as model:
        set_up(client, model)
        machine.run(*HEADLESS[client], env=model.env)
    assert team.state(task) == "done"


def test_an_idle_client_lets_go_and_is_told_at_its_next_prompt(machine, set_up, team):
    task = team.task()

    def script():
        yield Tool("start_task", id=task, ttlSeconds=LEASE)
        yield "That will do."
        assert "The lease is lost" in (yield "Even so.")

    def prompt():
        print(json.dumps({"type": "user", "message": {"role": "user", "content": "Work."}}), file=claude.stdin)
        claude.stdin.flush()

    with Model(script()) as model:
        set_up("claude", model)
        staying_open = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
        command = ["claude", "-p", *staying_open, "--allowedTools", "mcp__dibs"]
        claude = machine.start(*command, env=model.env, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
        prompt()
        eventually(lambda: len(model.requests) == 3 and endings(team, task) == ["expired"], seconds=60)
        prompt()
        claude.communicate(timeout=60)
    assert len(model.requests) == 4


def test_two_processes_on_one_connection_never_touch_each_others_run(machine, set_up, team, owner):
    staying, leaving = team.task(), team.task()
    started, left = threading.Event(), threading.Event()

    def stays():
        lease = lease_token((yield Tool("start_task", id=staying, ttlSeconds=LEASE)))
        started.set()
        while not left.is_set():
            yield Shell("sleep 1")
        request = yield Shell(f"sleep {2 * LEASE}")
        assert "For the stayer" in request and "For the leaver" not in request
        yield Tool("complete_task", leaseToken=lease, outcome="Done.")

    def leaves():
        assert "already_claimed" in (yield Tool("start_task", id=staying))
        yield Tool("start_task", id=leaving, ttlSeconds=LEASE)
        owner.add_comment(id=staying, body="For the stayer")
        owner.add_comment(id=leaving, body="For the leaver")
        yield Shell(f"sleep {2 * LEASE}")
        request = yield "That will do."
        assert "For the leaver" in request and "For the stayer" not in request
        assert f"you hold {leaving}" in request and f"you hold {staying}" not in request

    with Model(stays()) as first, Model(leaves()) as second:
        set_up("claude", first)
        process = machine.start(*HEADLESS["claude"], env=first.env)
        assert started.wait(60)
        machine.run(*HEADLESS["claude"], env=second.env)
        eventually(lambda: endings(team, leaving) == ["released"])
        left.set()
        process.communicate(timeout=60)
    assert endings(team, staying) == ["completed"]


@each_client
@pytest.mark.parametrize("connect", [False, True])
def test_a_preset_hands_over_the_task_and_leaves_permission_checks_on(
    client, connect, machine, set_up, server, team, agent
):
    task = team.task("Sweep the yard")
    outside = machine.home / "outside"

    def script():
        request = yield Shell(f"touch {outside}")
        assert "Sweep the yard" in request
        lease = lease_token(request)
        yield Tool("complete_task", leaseToken=lease, outcome="Swept.")

    make_repository(machine)
    with Model(script()) as model:
        set_up(client, model, connect=connect, headless=False)
        env = model.env | {"DIBS_URL": server.url, "DIBS_TOKEN": agent.token}
        output = machine.run("dibs", "run", "--once", "--", client, env=env)
    assert team.state(task) == "done", output
    assert not outside.exists()


def test_what_follows_a_presets_name_lets_the_client_edit_and_commit(machine, server, team, agent):
    task = team.task()

    def script():
        yield Shell("touch swept")
        yield Shell("git add swept")
        yield Shell("git commit -m Sweep")

    make_repository(machine)
    with Model(script()) as model:
        env = model.env | {"DIBS_URL": server.url, "DIBS_TOKEN": agent.token}
        allowing = ["--permission-mode", "acceptEdits", "--allowedTools", "Bash(git add *),Bash(git commit *)"]
        machine.run("dibs", "run", "--once", "--", "claude", *allowing, env=env)
    (commit,) = team.inbox()[0]["receipt"]["artifacts"]
    assert team.state(task) == "review" and "swept" in machine.run("git", "show", commit["uri"])


@pytest.mark.parametrize("opened", [False, True])
def test_codex_commits_only_where_git_is_opened_to_it(opened, machine, set_up, server, team, agent):
    team.task()

    def script():
        yield Shell("touch swept && git add swept && git commit -m Sweep")
        yield "I swept the yard."

    make_repository(machine)
    git = machine.run("git", "rev-parse", "--absolute-git-dir").strip()
    with Model(script()) as model:
        set_up("codex", model, connect=False, headless=False)
        env = model.env | {"DIBS_URL": server.url, "DIBS_TOKEN": agent.token}
        allowing = ["--sandbox", "workspace-write", *["--add-dir", git] * opened]
        machine.run("dibs", "run", "--once", "--", "codex", *allowing, env=env)
    receipt = team.inbox()[0]["receipt"]
    assert (receipt["outcome"], len(receipt.get("artifacts", []))) == ("I swept the yard.", opened)
