"""The servers that a trial's lander talks to. Both use the database that this process is set up for."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from threading import Thread

import requests
from werkzeug.serving import make_server

from benchmarks.stack import free_port
from tests.accounts.visiting import site
from tests.gunicorn import ROOT
from tests.worker import eventually


class Gunicorn:
    """It can be killed and started again at the same address. The lander has to wait for it, as it would for real."""

    def __init__(self, folder):
        self._port, self._log = free_port(), folder / "gunicorn.log"
        self.url = f"http://127.0.0.1:{self._port}"

    def __enter__(self):
        command = [sys.executable, "-m", "gunicorn", "--bind", f"127.0.0.1:{self._port}", "--workers=1", "wsgi:app"]
        with self._log.open("ab") as log:
            env = os.environ | {"DIBS_PORT": str(self._port)}
            self._process = subprocess.Popen(command, cwd=ROOT, env=env, stdout=log, stderr=log, start_new_session=True)
        return self

    def __exit__(self, *_):
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def wait_until_ready(self):
        def is_ready():
            with suppress(requests.ConnectionError):
                return requests.get(f"{self.url}/readyz", timeout=90).ok

        eventually(is_ready)

    def restart(self):
        self.__exit__()
        self.__enter__()


@contextmanager
def in_this_process():
    """So that a test can take a guard out of it."""
    server = make_server("127.0.0.1", 0, site(), threaded=True)
    server.url = f"http://127.0.0.1:{server.port}"
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
