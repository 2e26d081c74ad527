"""A user at a terminal, with a home of their own."""

import json
import os
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from app.cli.entry import main

DIBS = str(Path(sys.executable).with_name("dibs"))


def git(*arguments, cwd=None, input=None):
    done = subprocess.run(["git", *arguments], cwd=cwd, input=input, check=True, capture_output=True, text=True)
    return done.stdout.strip()


class Terminal:
    """Calling it runs `dibs` in this process, which is quick; `start` runs the real program."""

    def __init__(self):
        self.started = []

    def __call__(self, *arguments, code=0, input=None, by=None):
        env = {"DIBS_TOKEN": by.token} if by else {}
        result = CliRunner().invoke(main, arguments, input=input, env=env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result.output

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options))

    def start(self, *arguments, **env):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
        self.started.append(subprocess.Popen([DIBS, *arguments], env=os.environ | env, text=True, **pipes))
        return self.started[-1]

    def finish(self, process, code=0):
        output = process.communicate(timeout=60)[0]
        assert process.returncode == code, output
        return output

    def close(self):
        for process in self.started:
            if process.poll() is None:
                process.terminate()
                process.communicate(timeout=30)
