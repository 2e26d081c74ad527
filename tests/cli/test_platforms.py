"""Windows and macOS, as far as Linux can stand in for them."""

import fcntl
import json
import os
import runpy
import subprocess
import sys

from app.cli import private
from app.cli.entry import COMMANDS, UNIX_ONLY
from app.local import postgres
from app.local.folder import rename_durably

AS_ON_WINDOWS = """
import json, os, signal, socket, sys
import psutil  # It has its own code for Windows.
for module in ("fcntl", "pwd", "grp", "termios", "tty", "pty", "resource"):
    sys.modules[module] = None
for module, names in {
    os: "fork killpg getpgid setsid getuid geteuid chown O_NOFOLLOW O_NONBLOCK",
    signal: "SIGKILL SIGHUP SIGCHLD SIGURG SIGPIPE",
    socket: "AF_UNIX",
}.items():
    for name in names.split():
        delattr(module, name)
from click.testing import CliRunner
from app.cli.entry import main
results = [CliRunner().invoke(main, command, catch_exceptions=False) for command in json.load(sys.stdin)]
print(json.dumps([(result.exit_code, result.output) for result in results]))
"""


def test_on_windows_client_commands_work_and_the_rest_say_why_not(team, agent, server, tmp_path):
    task = team.task()
    (tmp_path / "notes.txt").write_text("Notes")
    clients = [name for section in COMMANDS.values() for name in section if name not in UNIX_ONLY]
    working = [
        ["login", server.url, "--token", agent.token],
        ["add", "From Windows"],
        ["list"],
        ["attach", "--task", task, "notes.txt"],
        ["start", task],
        ["show", task],
        ["logout"],
        *([name, "--help"] for name in clients),
    ]
    commands = json.dumps(working + [[name] for name in UNIX_ONLY])
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
    ran = subprocess.run(
        [sys.executable, "-c", AS_ON_WINDOWS], input=commands, env=env, cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    results = json.loads(ran.stdout)
    assert [output for code, output in results[: len(working)] if code] == []
    assert team.state(task) == "doing"
    assert results[len(working) :] == [
        [1, f"Error: `dibs {name}` needs Linux or macOS: on Windows, run it in WSL 2.\n"] for name in UNIX_ONLY
    ]


def test_on_windows_a_title_goes_in_and_comes_out_as_typed(agent, server, tmp_path):
    program = """
import click.core, os, types
click.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
from app.cli.__main__ import main
main()
"""
    env = {"HOME": str(tmp_path), "DIBS_URL": server.url, "DIBS_TOKEN": agent.token, "PYTHONIOENCODING": "cp1252"}
    title = "Keep $HOME → 東京"
    for arguments in (["add", title], ["show", "T-1"]):
        printed = subprocess.check_output([sys.executable, "-c", program, *arguments], env=env, cwd=tmp_path)
    assert title in printed.decode()


def test_on_macos_commits_backups_and_logins_are_flushed_past_the_drives_cache(tmp_path, monkeypatch):
    flushed = []
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, what: flushed.append((os.fstat(descriptor).st_ino, what)))
    private.write(tmp_path / "draft", {}, flush=True)
    rename_durably(tmp_path / "draft", tmp_path / "kept")
    file, folder = ((path.stat().st_ino, 51) for path in (tmp_path / "kept", tmp_path))
    assert flushed == [file, file, folder]

    monkeypatch.setattr(sys, "platform", "darwin")
    assert runpy.run_path(postgres.__file__)["SETTINGS"]["wal_sync_method"] == "fsync_writethrough"
