import json
import subprocess
import sys

from app.cli.entry import COMMANDS


def test_added_tasks_are_listed_and_shown(dibs):
    dibs("add", "Design")
    dibs(
        "add",
        "Build",
        "--todo",
        "-p",
        "HIGH",
        "-l",
        "ui",
        "--after",
        "T-1",
        "--due",
        "2030-01-31",
        "-d",
        "-",
        input="Do it",
    )
    assert dibs("list").splitlines() == [
        "ID   STATE          PRIORITY  DUE         TITLE",
        "T-2  todo, blocked  high      2030-01-31  Build [ui]",
        "T-1  backlog                              Design",
    ]
    shown = dibs("show", "#2")
    assert shown.startswith("T-2  Build\n") and "Depends on: T-1" in shown and shown.endswith("Do it\n")


def test_lists_and_long_text_come_whole_across_pages(dibs, owner, team):
    for _ in range(2):
        owner.bulk_create_tasks(tasks=[{"title": "One of many"}] * 110)
    assert len({task["id"] for task in dibs.json("list", "--all")["tasks"]}) == 220
    assert "add --all" in dibs("list")
    description = " ".join(map(str, range(12_000)))
    assert description in dibs("show", team.task(description=description))


def test_task_text_cannot_drive_the_terminal(dibs, team):
    task = team.task("Plain\x1b]0;title\x07\x1b[2J", description="a\rb\x9b1m")
    assert not {"\x1b", "\x07", "\r", "\x9b"} & set(dibs("list") + dibs("show", task) + dibs("start", task))


def test_call_reaches_any_operation_by_name(dibs, team):
    team.task()
    assert json.loads(dibs("call", "update_task", "id=#1", 'labels=["ui"]'))["task"]["labels"] == ["ui"]
    assert json.loads(dibs("call", "list_tasks", "--input", "-", input='{"labels": ["ui"]}'))["tasks"]
    assert json.loads(dibs("call", "fetch", "id=2", code=1))["code"] == "not_found"
    assert "Did you mean update_task?" in dibs("call", "updatetask", code=2)
    assert "needs id=" in dibs("call", "fetch", code=2)
    assert "add_comment" in dibs("call")


def test_watch_prints_events_as_they_happen(dibs, team, agent):
    task = team.task("Watched")
    watching = dibs.start("watch", "--after", "0")
    assert next(line for line in watching.stdout if "connected" in line).endswith(": Owner's terminal\n")
    next(line for line in watching.stdout if task in line)
    agent.start_task(id=task)
    assert "T-1    started (Claude Code)" in watching.stdout.readline()


def test_every_client_command_loads_and_completes(terminal):
    for name, (place, _) in [entry for section in COMMANDS.values() for entry in section.items()]:
        assert not place.startswith("app.cli.") or "Usage:" in terminal(name, "--help")
    completing = terminal.start(_DIBS_COMPLETE="bash_complete", COMP_WORDS="dibs rew", COMP_CWORD="1")
    assert terminal.finish(completing) == "plain,rework\n"
    assert "_DIBS_COMPLETE" in terminal("completion", "zsh")


def test_a_hook_loads_no_library():
    probe = "import sys, app.cli.__main__, app.cli.hooks.respond; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"click", "psutil", "ssl", "http.client", "dataclasses"} & set(loaded)


def test_json_carries_control_characters_without_sending_them_to_the_terminal(dibs, team):
    task = team.task(title := "Café \x9b31m \u202e!")
    for printed in (dibs("show", task, "--json"), dibs("call", "fetch", f"id={task}")):
        assert "Café \\u009b31m \\u202e!" in printed
    assert dibs.json("show", task)["title"] == title


def test_a_scheduled_task_is_marked_in_the_list(dibs):
    dibs("add", "Later", "--todo", "--not-before", "2090-01-31")
    assert "todo, scheduled" in dibs("list", "--since", "1h")
