"""An install on a data folder of its own, used only through the `dibs` command."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import requests

from app.cli.__main__ import main
from app.local.folder import DataFolder

DIBS = Path(sys.executable).with_name("dibs")
LOADED = multiprocessing.get_context("forkserver")
LOADED.set_forkserver_preload(["pytest", "app.admin.commands", "app.local.backup", "app.local.restore", __name__])


def _dibs(argv, folder, environment, outputs):
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for descriptor, path in enumerate(outputs, 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = argv
    main()


class Install:
    def __init__(self, folder, **environment):
        self.folder, self.data, self.process = folder, folder / "data", None
        self.env = {name: value for name, value in os.environ.items() if name not in ("DATABASE_URL", "REDIS_URL")}
        self.env |= {"WEB_CONCURRENCY": "1", **environment}

    def run(self, *arguments, **environment):
        """In a new process, forked from one that has loaded the libraries: loading takes longer than any command."""
        argv = ["dibs", *map(str, arguments), "--data", str(self.data)]
        with tempfile.TemporaryDirectory() as scratch:
            outputs = [Path(scratch, name) for name in ("stdout", "stderr")]
            process = LOADED.Process(target=_dibs, args=[argv, self.folder, self.env | environment, outputs])
            process.start()
            process.join()
            return subprocess.CompletedProcess(argv, process.exitcode, *(path.read_text() for path in outputs))

    def succeeds(self, *arguments):
        result = self.run(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def fails(self, *arguments, **environment):
        """The one line that it failed with."""
        result = self.run(*arguments, **environment)
        assert result.returncode == 1, result
        (line,) = result.stderr.splitlines()
        return line

    def up(self, *arguments, port=0):
        command = [DIBS, "up", "--data", self.data, "--port", str(port), *arguments]
        self.process = subprocess.Popen(command, cwd=self.folder, env=self.env, stdout=subprocess.PIPE, text=True)
        self.banner = ""
        for line in self.process.stdout:
            self.banner += line
            if "Ctrl-C" in line:
                break
        self.port = int(DataFolder(self.data).address["DIBS_PORT"])
        self.url = f"http://127.0.0.1:{self.port}"
        self.link = re.search(r"works once\):\s+(\S+)", self.banner)[1]
        return self

    def down(self, how=signal.SIGINT):
        self.process.send_signal(how)
        self.process.stdout.close()
        return self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process:
            self.down()

    def pid(self, name):
        path = self.data / "run" / f"{name}.pid"
        try:
            return int(path.read_text())
        except (FileNotFoundError, ValueError):
            return None

    def is_ready(self):
        return requests.get(f"{self.url}/readyz", timeout=60).ok

    def token(self, scope="person"):
        return self.succeeds("admin", "token", scope, "--person", "owner@example.com", "--scope", scope)

    def with_owner(self):
        self.succeeds("admin", "add-person", "owner@example.com", "--workspace", "Workshop")
        self.owner = self.token()
        return self

    def call(self, route, token=None, /, **body):
        method, path = route.split()
        headers = {"Authorization": f"Bearer {token or self.owner}"}
        return requests.request(method, f"{self.url}/api/v1{path}", json=body, headers=headers, timeout=60).json()

    def titles(self):
        return sorted(task["title"] for task in self.call("GET /tasks")["tasks"])

    def sql(self, statement):
        with psycopg.connect(DataFolder(self.data).served()["DATABASE_URL"]) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None
