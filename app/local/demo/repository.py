"""A throwaway git repository, with a real `dibs run` that checks and lands its patches."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import click

from app.core.dibs_launcher import python_module
from app.local.child import Child
from app.local.demo.agent import say
from app.local.demo.coder import write_files
from app.local.demo.seed import CODER, Story


@contextmanager
def running_coder(data: Path, code: Story, url: str, token: str) -> Iterator[Path]:
    """Yields the repository."""
    root, log, env = data / "basket", data / "runner.log", _environment(data)
    root.mkdir()
    write_files(root, code["files"])
    for arguments in (["init", "--initial-branch=main"], ["add", "."], ["commit", "--message=Add up a basket"]):
        subprocess.run(["git", *arguments], cwd=root, env=env, check=True, capture_output=True)
    options = ["run", "--land", "local", "--project", code["project"]["name"]]
    command = [*python_module("app.cli"), *options, "--", *python_module("app.local.demo.coder")]
    runner = Child("The runner", command, data / "runner.pid", root, env | {"DIBS_URL": url, "DIBS_TOKEN": token}, log)
    runner.start()
    try:
        Thread(target=_tell, args=(log, runner), daemon=True).start()
        yield root
    finally:
        runner.stop()


def _environment(data: Path) -> dict[str, str]:
    """None of the user's git settings, hooks or logins is used."""
    identity = {
        f"GIT_{role}_{field}": value
        for role in ("AUTHOR", "COMMITTER")
        for field, value in (("NAME", CODER), ("EMAIL", "coder@example.com"))
    }
    return identity | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]),
        "HOME": str(data),
        "TMPDIR": str(data),
        "GIT_CONFIG_NOSYSTEM": "1",
    }


def _tell(log: Path, runner: Child) -> None:
    with log.open(encoding="utf-8", errors="replace") as file:
        while runner.pid:
            for line in file:
                if line.startswith(("T-", "Error")) and " | " not in line:
                    say(CODER, click.style(line.strip(), fg="magenta"))
            time.sleep(0.3)
