"""The real `dibs run`, with small stand-ins for the clients. tests/clients does the same with the real ones."""

import os
import sys
from pathlib import Path

import pytest

from tests.steps import item_of
from tests.worker import eventually

HERE = Path(__file__).parent
ACP = ("--acp", "--", sys.executable, HERE / "stand_in_acp.py")
KEY = "ghp_" + "a1B2" * 9


@pytest.fixture
def claude(tmp_path):
    (program := tmp_path / "claude").write_text(f'#!/bin/sh\nexec {sys.executable} {HERE}/stand_in_claude.py "$@"\n')
    program.chmod(0o755)
    return program


def used(team):
    rows = team.rows("SELECT tokens, cost_usd FROM runs WHERE workspace_id = %(ws)s ORDER BY fencing")
    return [(row.tokens, row.cost_usd) for row in rows]


def test_any_commands_output_can_be_followed_without_its_secrets_or_control_codes(dibs, team, tmp_path):
    task = team.task()
    os.mkfifo(gate := tmp_path / "gate")
    following = dibs.start("logs", task, "--follow")
    script = rf"printf 'key {KEY[:9]}\033[0m{KEY[9:]}\n\033[2J\000\377x\n'; cat {gate}"
    runner = dibs.start("run", "--once", "--", "sh", "-c", script)
    assert [following.stdout.readline() for _ in range(3)][1:] == ["key [secret removed]\n", "\ufffdx\n"]
    gate.write_text("the end")
    assert dibs.finish(following) == "the end\n[T-1 completed, and now in review]\n"
    dibs.finish(runner)


def test_a_comment_is_delivered_once_to_the_agent_itself_and_only_if_it_fits(dibs, team, owner, claude, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    script = f"""wait_for({str(gate)!r})
print("{{broken json}}", flush=True)
heard = [hook("PostToolUse", agent_id="helper"), hook("PostToolUse", session_id="another")]
heard += [hook("PostToolUse") for _ in range(3)]
say("Not the last."); say("|".join(each.get("additionalContext", "")[:400] for each in heard) + " {KEY}")"""
    task = team.task(description=script)
    runner = dibs.start("run", "--once", "--", claude)
    with gate.open("w"):
        short, long = (owner.add_comment(id=task, body=body)["commentId"] for body in ("Mind the roses", "x" * 9000))
    dibs.finish(runner)
    subagent, stranger, first, second, third = owner.fetch(id=task)["receipt"]["outcome"].split("|")
    assert (subagent, stranger, third) == ("", "", " [secret removed]")
    assert "Mind the roses" in first and "report_progress" in second
    assert team.rows("SELECT collected FROM runs WHERE workspace_id = %(ws)s")[0].collected == [short]
    assert [each["id"] for each in item_of(team, task)["unreadComments"]] == [long]
    assert "{broken json}\n[Delivered: Owner’s comment]\n    Mind the roses\nNot the last." in dibs("logs", task)


def test_rework_resumes_the_conversation_if_the_client_still_has_it(dibs, team, owner, claude):
    script = """resumed = option("--resume")
say(f"{resumed} {'Once ' 'more' in prompt}")
finish(0.75, 30) if resumed else finish(0.5)"""
    task, outcomes = team.task(description=script), []
    for env in ({}, {}, {"FORGETFUL": "yes"}):
        dibs.finish(dibs.start("run", "--once", "--", claude, **env))
        outcomes.append(owner.fetch(id=task)["receipt"]["outcome"])
        owner.resolve_item(itemId=item_of(team, task)["id"], verdict="rework", note="Once more")
    assert outcomes == ["None False", "s1 True", "None True"]
    assert used(team) == [(10, 0.5), (20, 0.25), (10, 0.5)]


def test_claude_is_told_what_a_person_decides_and_a_secret_is_never_put_to_them(dibs, team, owner, claude):
    script = f"""ask = lambda command: hook("PermissionRequest", tool_name="Bash", tool_input={{"command": command}})
commands = "echo {KEY[:9]}" "{KEY[9:]}", "make", "rm x"
say(" ".join(ask(command)["decision"]["behavior"] for command in commands))"""
    task = team.task(description=script)
    runner = dibs.start("run", "--once", "--ask", "--", claude)
    for action, answer in (("make", "Allow once"), ("rm x", "Deny")):
        (item,) = eventually(team.inbox)
        assert (item["permission"], item["options"]) == ({"tool": "Bash", "action": action}, ["Allow once", "Deny"])
        owner.resolve_item(itemId=item["id"], answer=answer)
    dibs.finish(runner)
    assert owner.fetch(id=task)["receipt"]["outcome"] == "deny allow deny"


def test_an_acp_agent_is_allowed_once_and_steered(dibs, team, owner):
    task = team.task()
    runner = dibs.start("run", "--once", "--ask", *ACP)
    (item,) = eventually(team.inbox)
    owner.add_comment(id=task, body="Mind the roses")
    owner.resolve_item(itemId=item["id"], answer="Allow once")
    assert "Own tool: allow_once. Command: allow_once." in dibs.finish(runner)
    review = item_of(team, task)
    assert "Mind the roses" in review["receipt"]["outcome"] and "unreadComments" not in review
    assert used(team) == [(70, 0.25)]


def test_without_ask_an_acp_agent_is_refused_and_it_is_stopped_at_its_cost(dibs, team, owner):
    task = team.task()
    assert "Own tool: allow_once. Command: reject_once." in dibs.finish(
        dibs.start("run", "--once", "--max-cost", "0.2", *ACP)
    )
    assert owner.fetch(id=task)["runs"][0]["note"].startswith("The run was stopped at $0.25, which passed --max-cost")
    assert used(team) == [(None, 0.25)]


def test_a_command_that_does_not_speak_acp_fails_in_plain_words(dibs, team, owner):
    task = team.task()
    dibs.finish(dibs.start("run", "--once", "--acp", "--", "echo", "Hello"))
    assert "did not answer as an ACP agent" in owner.fetch(id=task)["runs"][0]["note"]


@pytest.mark.parametrize("option", [["--ask"], ["--max-cost", "1"]])
def test_a_safeguard_that_the_command_cannot_keep_is_refused(dibs, team, option):
    task = team.task()
    assert f"Invalid value for {option[0]}" in dibs("run", "--once", *option, "--", "true", code=2)
    assert team.history(task) == ["created"]
