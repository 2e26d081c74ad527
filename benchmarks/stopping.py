"""From a person's Stop to the signal that the agent's command gets, through a real `dibs run`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from app.cli.server import Server
from benchmarks.stack import new_crew

DIBS = str(Path(sys.executable).with_name("dibs"))
AGENT = """
import signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit(f"signalled {time.time()}"))
print("working", flush=True)
time.sleep(600)
"""


def stop_to_signal(url: str, tries: int) -> list[float]:
    """In milliseconds, from just before the request is sent."""
    crew, taken = new_crew(1), []
    person = Server(url, crew.person)
    with tempfile.TemporaryDirectory() as home:
        environment = {"PATH": "/usr/bin:/bin", "HOME": home, "DIBS_URL": url, "DIBS_TOKEN": crew.agents[0]}
        command = [DIBS, "run", "--", sys.executable, "-c", AGENT]
        with subprocess.Popen(
            command, env=environment, cwd=home, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as runner:
            lines = iter(runner.stdout or ())
            try:
                for _ in range(tries):
                    task = person.call("POST", "/tasks", {"title": "Work", "columnId": "Todo"})["task"]["id"]
                    next(line for line in lines if "working" in line)
                    began = time.time()
                    person.call("POST", f"/tasks/{task}/stop", {"reason": "Enough."})
                    signalled = next(line for line in lines if "signalled" in line).split()[-1]
                    taken.append((float(signalled) - began) * 1000)
            finally:
                runner.terminate()
    return taken
