"""The real hook and keeper, under a stand-in for the client's process. Real clients are in tests/clients."""

import json
import subprocess
import sys
import time

import psutil
import pytest

from app.cli.hooks.keeper import LONGEST_COMMAND, LONGEST_THOUGHT, is_working
from tests.cli.terminal import DIBS, git
from tests.worker import eventually

RELAY = """import subprocess, sys
for event in sys.stdin:
    done = subprocess.run(sys.argv[1], shell=True, input=event, text=True, stdout=subprocess.PIPE)
    print(done.returncode, done.stdout.strip(), flush=True)
"""


class AgentClient:
    def __init__(self, name, url):
        command = [sys.executable, "-c", RELAY, f"{DIBS} hook {name} --url {url}; exit $?"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def send(self, text):
        print(text, file=self.process.stdin, flush=True)
        code, output = self.process.stdout.readline().split(maxsplit=1)
        assert code == "0"
        return json.loads(output)

    def fire(self, event, **fields):
        return self.send(json.dumps({"session_id": "one", "cwd": ".", "hook_event_name": event, **fields}))

    def used(self, tool="Bash", reply=None, **fields):
        output = self.fire("PostToolUse", tool_name=tool, tool_response=json.dumps(reply), **fields)
        return output.get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self, agent, task, seconds=8):
        started = agent.start_task(id=task, ttlSeconds=seconds)
        self.used("mcp__dibs__start_task", started)
        return started["leaseToken"]


@pytest.fixture
def open_client(server, home):
    opened = []

    def open_client(name="claude", url=server.url):
        opened.append(AgentClient(name, url))
        return opened[-1]

    yield open_client
    for client in opened:
        client.process.kill()
        client.process.wait()
    eventually(lambda: not sessions(home))


def sessions(home):
    return list(home.glob(".config/dibs/sessions/*.json"))


def latest_run(team, task):
    return team.owner.fetch(id=task)["runs"][0]


def test_a_lease_is_renewed_with_no_further_event_and_released_when_the_client_dies(open_client, team, agent, home):
    client, task = open_client(), team.task()
    client.start(agent, task)
    deadlines = set()
    eventually(lambda: deadlines.add(latest_run(team, task)["expiresAt"]) or len(deadlines) > 2)
    assert [path.stat().st_mode & 0o777 for path in sessions(home)] == [0o600]
    client.process.kill()
    assert eventually(lambda: latest_run(team, task).get("ending")) == "released"


def test_the_hooks_follow_the_lease_that_completing_a_task_starts(open_client, team, agent):
    client, first, second = open_client(), team.task(), team.task()
    arguments = {"leaseToken": client.start(agent, first), "outcome": "Done.", "next": True}
    reply = agent.complete_task(**arguments)
    client.used("mcp__dibs__complete_task", reply, tool_input=arguments)
    reminder = client.fire("Stop")["reason"]
    assert reply["next"]["leaseToken"] in reminder and arguments["leaseToken"] not in reminder
    client.fire("SessionEnd")
    eventually(lambda: team.state(second) == "todo")


def test_a_repeated_reply_leaves_its_lease_as_it_was_first_noted(open_client, team, agent, home):
    client, started = open_client(), agent.start_task(id=team.task())
    noted = []
    for _ in range(2):
        client.used("mcp__dibs__start_task", started)
        noted.append(json.loads(sessions(home)[0].read_text())["leases"][started["leaseToken"]]["takenAt"])
    assert noted[0] == noted[1]


def test_a_stop_is_questioned_once_and_then_the_lease_runs_out(open_client, team, agent):
    client, task = open_client(), team.task()
    lease = client.start(agent, task, seconds=3)
    reminder = client.fire("Stop")
    assert reminder["decision"] == "block" and lease in reminder["reason"]
    assert client.fire("Stop") == {}
    assert eventually(lambda: latest_run(team, task).get("ending")) == "expired"
    assert (
        "lease is lost"
        in eventually(lambda: client.fire("UserPromptSubmit"))["hookSpecificOutput"]["additionalContext"]
    )
    assert client.used() == ""


def test_news_is_told_once_to_the_holder_and_only_then_counts_as_collected(open_client, team, agent, owner, home):
    client, task = open_client(), team.task()
    lease = client.start(agent, task)
    question = agent.request_input(leaseToken=lease, question="Which region?")["questionId"]
    owner.add_comment(id=task, body="Mind the quota")
    owner.resolve_item(itemId=question, answer="Frankfurt")
    eventually(lambda: "Frankfurt" in sessions(home)[0].read_text())
    assert client.used(agent_id="explorer") == ""
    assert team.rows("SELECT collected FROM runs WHERE workspace_id = %(ws)s")[0].collected == []
    told = client.used()
    assert "Frankfurt" in told and "Mind the quota" in told
    eventually(lambda: team.rows("SELECT collected FROM runs WHERE workspace_id = %(ws)s")[0].collected)
    assert client.used() == ""
    receipt = agent.complete_task(leaseToken=lease, outcome="Done")
    client.used("mcp__dibs__complete_task", receipt, tool_input={"leaseToken": lease})
    assert (receipt["state"], sessions(home), client.fire("Stop")) == ("done", [], {})


def test_the_task_and_token_come_back_after_compaction(open_client, team, agent):
    client = open_client()
    lease = client.start(agent, team.task("Move the billing tables"))
    client.fire("PreCompact")
    restored = client.fire("SessionStart", source="compact")["hookSpecificOutput"]["additionalContext"]
    assert lease in restored and "Move the billing tables" in restored
    assert client.used() == ""


def test_another_process_neither_adopts_nor_releases_the_lease(open_client, team, agent, home):
    holder, other, task = open_client(), open_client(), team.task()
    lease = holder.start(agent, task)
    other.used("Read", {"ok": True, "task": {"id": task}, "leaseToken": lease})
    assert other.fire("Stop") == other.fire("SessionEnd") == {}
    assert (team.state(task), len(sessions(home))) == ("doing", 1)
    holder.fire("SessionEnd")
    eventually(lambda: team.state(task) == "todo")


def test_nothing_breaks_the_client_when_dibs_is_down_or_the_event_is_odd(open_client, team, agent, nowhere):
    client = open_client(url=nowhere)
    client.start(agent, team.task())
    assert client.fire("UserPromptSubmit") == client.fire("Unheard") == client.send("not JSON") == {}
    assert client.used("mcp__other__start_task", {"ok": True, "leaseToken": 7}) == ""
    assert client.fire("SessionEnd") == {}


def test_cursor_is_answered_in_its_own_layout(open_client, team, agent, owner):
    client, task = open_client("cursor"), team.task()
    started = agent.start_task(id=task, ttlSeconds=8)
    output = json.dumps({"content": [{"type": "text", "text": json.dumps(started)}]})

    def fire(event, **fields):
        return client.send(json.dumps({"conversation_id": "one", "hook_event_name": event, **fields}))

    fire("postToolUse", tool_name="MCP:start_task", tool_output=output, cwd=".")
    assert fire("stop", status="aborted") == {}
    assert fire("beforeSubmitPrompt") == {"continue": True}
    assert started["leaseToken"] in fire("stop", status="completed")["followup_message"]
    owner.force_release(id=task, reason="Plans changed")
    assert "Plans changed" in eventually(lambda: fire("postToolUse", tool_name="Shell"))["additional_context"]


@pytest.mark.parametrize(
    "activity, silence, command_running, working",
    [
        ("working", 40 * 60, True, True),
        ("background", 40 * 60, True, True),
        ("working", LONGEST_THOUGHT - 60, False, True),
        ("working", LONGEST_THOUGHT + 1, False, False),
        ("working", LONGEST_COMMAND + 1, True, False),
        ("background", 0, False, False),
        ("idle", 0, True, False),
    ],
)
def test_a_silent_agent_is_working_only_while_a_command_of_its_runs(activity, silence, command_running, working):
    with subprocess.Popen(["sh", "-c", "cat; exit"] if command_running else ["cat"], stdin=subprocess.PIPE) as shell:
        client = psutil.Process(shell.pid)
        eventually(lambda: bool(client.children()) == command_running)
        session = {"activity": activity, "activeAt": time.time() - silence}
        assert is_working(session, {"takenAt": time.time() - silence - 60}, client) is working


def test_an_interactive_agents_commits_since_its_claim_become_a_patch(open_client, team, agent, repository):
    client, task = open_client(), team.task()
    lease = client.start(agent, task)
    (repository / "dibs.toml").write_text('copy = [".env"]')
    (repository / ".env").write_text("DATABASE=plum-orchard-77x")
    (repository / "menu").write_text(f"Soup plum-orchard-77x\n{lease}\n")
    git("add", "menu")
    git("commit", "--message=Add soup")
    reply = agent.complete_task(leaseToken=lease, outcome="Done")
    client.used("mcp__dibs__complete_task", reply, tool_input={"leaseToken": lease})
    patch = eventually(lambda: agent.fetch(id=task).get("patch"))
    assert (patch["head"], patch["base"]) == (git("rev-parse", "HEAD"), git("rev-parse", "HEAD~"))
    assert (patch["files"][0]["added"], patch["secretCommits"], patch["checks"]) == (2, [patch["head"]], [])
    assert "runner" not in patch and team.state(task) == "done"
    assert "plum-orchard" not in str(team.rows("SELECT * FROM patch_files WHERE run_id = %(run)s", run=patch["runId"]))
    assert [item["title"] for item in team.inbox()] == [f"A commit for {task} holds a secret"]
