import re
import subprocess

import pytest

from tests.cli.terminal import DIBS
from tests.worker import eventually


def test_a_shell_script_goes_round_the_loop(dibs, team):
    task = team.task("Rotate the logs")
    script = f"""set -e
        eval "$({DIBS} start --shell)"
        {DIBS} progress "Halfway through $DIBS_TASK_ID" --branch logs
        echo Rotated. | {DIBS} complete - --commit abc123 --not-done "The old host" --learning "Logs are in /var"
    """
    subprocess.run(["sh", "-c", script], check=True)
    done = team.owner.fetch(id=task)
    assert (done["state"], done["runs"][0]["branch"], done["runs"][0]["note"]) == (
        "done",
        "logs",
        "Halfway through T-1",
    )
    assert done["receipt"]["outcome"] == "Rotated."
    assert done["receipt"]["artifacts"] == [{"kind": "commit", "uri": "abc123"}]


def test_ask_waits_for_the_answer_and_prints_only_that(dibs, team, owner):
    lease = dibs.json("start", team.task())["leaseToken"]
    asking = dibs.start("ask", "Which region?", "-o", "EU", "-o", "US", "--wait", "60", "--lease", lease)
    owner.resolve_item(itemId=eventually(team.inbox)[0]["id"], answer="EU")
    assert dibs.finish(asking) == "EU\n"


def test_exit_codes_tell_a_script_what_to_do(dibs, team, owner, rival, nowhere, monkeypatch):
    assert dibs.json("start", code=3)["code"] == "nothing_ready"
    lease = dibs.json("start", team.task())["leaseToken"]
    assert "Claude Code holds T-1" in dibs("start", "T-1", by=rival, code=3)
    assert dibs.json("ask", "Now?", "--wait", "1", "--lease", lease, code=3)["code"] == "unanswered"
    assert "DIBS_LEASE_TOKEN" in dibs("progress", code=2)
    assert "no task T-9" in dibs("show", "9", code=1)
    assert "dibs login --person" in dibs("inbox", code=5)
    owner.force_release(id="T-1", reason="Wrong approach")
    assert "Wrong approach" in dibs("complete", "Done", "--lease", lease, code=4)
    monkeypatch.setenv("DIBS_URL", nowhere)
    assert "dibs up" in dibs("list", code=6)


@pytest.mark.parametrize("name, value, code", [("DIBS_URL", "localhost:7420", 1), ("DIBS_TOKEN", "dibs_é x", 5)])
def test_a_mistyped_setting_gets_a_message(dibs, monkeypatch, name, value, code):
    monkeypatch.setenv(name, value)
    assert re.search("not a URL|no token has", dibs("list", code=code))


def test_release_leaves_its_note_for_the_next_run(dibs, team):
    lease = dibs.json("start", team.task())["leaseToken"]
    assert "todo" in dibs("release", "Needs the staging key", "--lease", lease)
    assert "Needs the staging key" in dibs("start")


def test_the_loop_works_where_git_and_the_login_cannot_be_written(terminal, server, agent, repository, home, team):
    terminal("login", server.url, "--token", agent.token)
    for blocked in (repository / ".git/dibs-lease.lock", home / ".config/dibs/login.lock"):
        blocked.mkdir()  # Root would ignore a mode.
    token = terminal.json("start", task := team.task())["leaseToken"]
    terminal("complete", "Done.", "--lease", token)
    assert team.state(task) == "done"


def test_a_file_that_cannot_be_used_is_one_sentence(terminal, server, agent, home):
    (home / ".config").touch()
    said = terminal("login", server.url, "--token", agent.token, code=1)
    assert said.startswith(f"Error: Cannot use {home}/.config") and said.count("\n") == 1
