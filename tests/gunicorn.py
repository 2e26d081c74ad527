"""A real server for tests."""

import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

ROOT = Path(__file__).parents[1]


@dataclass
class Server:
    url: str
    process: subprocess.Popen
    log: Path


@contextmanager
def running_server(folder, workers=2, limits=None, /, **environment):
    """The socket is listening before gunicorn starts, so the first request simply waits for it.

    `limits` is a shell's `ulimit` command.
    """
    log = folder / "gunicorn.log"
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener, log.open("ab") as output:
        port = listener.getsockname()[1]
        process = subprocess.Popen(
            [
                *(["sh", "-c", f'{limits} && exec "$@"', "sh"] if limits else []),
                sys.executable,
                "-m",
                "gunicorn",
                "--bind",
                f"fd://{listener.fileno()}",
                "--workers",
                str(workers),
                "wsgi:app",
            ],
            cwd=ROOT,
            env=os.environ | {"DIBS_PORT": str(port)} | environment,
            pass_fds=[listener.fileno()],
            stdout=output,
            stderr=output,
        )
    try:
        url = f"http://127.0.0.1:{port}"
        try:
            requests.get(f"{url}/readyz", timeout=90).raise_for_status()
        except requests.RequestException as error:
            raise AssertionError(log.read_text()) from error
        yield Server(url, process, log)
    finally:
        process.terminate()
        process.wait(30)
