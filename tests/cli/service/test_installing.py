"""Against stand-ins for systemctl and launchctl."""

import os
import plistlib
import shlex
from pathlib import Path

import pytest

from app.cli.service.variables import kept_variables

COMMAND = ["sh", "-c", 'echo "100% of $HOME"\nexit']
# A job that is booted out stays loaded until it has been asked about once, and a loaded job cannot be loaded again.
SLOW_LAUNCHD = """[ ! -f "$0.state" ] || read state < "$0.state"
case "$1 $state" in
    "bootstrap ") echo running > "$0.state";;
    "bootstrap "*) exit 5;;
    "bootout running") echo stopping > "$0.state"; exit 36;;
    "print stopping") echo > "$0.state";;
    "print ") exit 113;;
esac"""


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    def put(name, code=0, script=""):
        program = tmp_path / "bin" / name
        program.parent.mkdir()
        program.write_text(f'#!/bin/sh\necho "$@" >> {tmp_path}/calls\n{script}\necho No bus >&2; exit {code}\n')
        program.chmod(0o755)
        (program.parent / "sh").symlink_to("/bin/sh")
        monkeypatch.setenv("PATH", str(program.parent))
        return lambda: (tmp_path / "calls").read_text()

    return put


def installed():
    return list(Path.home().rglob("dibs-run-*"))


def test_systemd_gets_the_same_command_line_and_the_token_stays_private(dibs, stand_in):
    calls = stand_in("systemctl")
    for _ in range(2):
        dibs("run", "--install", "--parallel", "2", "--label", "a b", "--", *COMMAND)
    variables, unit = sorted(installed(), key=lambda path: path.suffix)
    start = next(line for line in unit.read_text().splitlines() if line.startswith("ExecStart="))
    assert shlex.split(start)[1:] == [
        "run",
        "--parallel=2",
        "--label=a b",
        "--",
        "sh",
        "-c",
        r'echo "100%% of $$HOME"\nexit',
    ]
    assert os.environ["DIBS_TOKEN"] in variables.read_text() and variables.stat().st_mode & 0o777 == 0o600
    assert os.environ["DIBS_TOKEN"] not in unit.read_text() and f"--user restart {unit.name}" in calls()
    dibs("run", "--uninstall")
    assert not installed() and f"--user disable --now {unit.name}" in calls()
    assert "No runner was installed" in dibs("run", "--uninstall", code=1)


def test_launchd_gets_a_job_that_is_kept_alive(dibs, stand_in):
    calls = stand_in("launchctl", script=SLOW_LAUNCHD)
    for _ in range(2):
        dibs("run", "--install", "--", *COMMAND)
    (path,) = installed()
    job = plistlib.loads(path.read_bytes())
    assert job["ProgramArguments"][1:] == ["run", "--", *COMMAND] and job["KeepAlive"]
    assert job["WorkingDirectory"] == str(Path.cwd()) and f"bootstrap gui/{os.getuid()} {path}" in calls()
    dibs("run", "--uninstall")
    assert not installed()


def test_an_install_that_fails_says_why_and_leaves_nothing(dibs, stand_in):
    stand_in("systemctl", code=1)
    assert "--drain" in dibs("run", "--install", "--drain", "--", *COMMAND, code=2)
    assert "No bus" in dibs("run", "--install", "--", *COMMAND, code=1) and not installed()


@pytest.mark.parametrize(
    ("variables", "is_kept"),
    [
        ({"GH_TOKEN": "x", "GIT_SSH_COMMAND": "ssh -i key", "SSH_AUTH_SOCK": "/home/me/.1password/agent.sock"}, True),
        ({"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_REGION": "eu-west-1"}, True),
        ({"AWS_SECRET_ACCESS_KEY": "x", "SSH_AUTH_SOCK": "/tmp/ssh-a1B2/agent.7", "DATABASE_URL": "x"}, False),
    ],
)
def test_a_service_can_push_and_reach_its_model_as_the_shell_could(monkeypatch, variables, is_kept):
    monkeypatch.setattr(os, "environ", variables)
    assert kept_variables() == (variables if is_kept else {})
