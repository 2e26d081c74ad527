"""Real `dibs run` processes that share one tiny repository, work on the tasks labelled `code`, and land them."""

import os
import sys

from app.local.child import Child
from tests.cli.terminal import DIBS, git
from tests.faults.landing.checker import CHECK

LABEL = "code"
LOG_LINES = 40
# As the landing checker expects, a commit's message is its run's id. A task called "Break" fails the check once.
AGENT = f"""
import glob, json, os, subprocess, sys, time, urllib.error, urllib.request
given = json.load(sys.stdin)
task, run = given["task"], given["runId"]
for line in range({LOG_LINES}):
    print(run, "line", line, flush=True)
    time.sleep(0.02)
for left in glob.glob("bad-*"):
    os.remove(left)
is_bad = task["title"].startswith("Break") and given["fencingToken"] == 1
with open(("bad-" if is_bad else "file-") + task["id"], "w") as file:
    file.write(run)
subprocess.run(["sh", "-ec", "git add --all; git commit --quiet --message " + run], check=True)
body = json.dumps(dict(leaseToken=given["leaseToken"], outcome="Written.")).encode()
headers = dict(Authorization="Bearer " + os.environ["DIBS_TOKEN"])
request = urllib.request.Request(os.environ["DIBS_URL"] + "/api/v1/runs/complete", body, headers)
for _ in range(60):
    try:
        urllib.request.urlopen(request, timeout=20)
        break
    except OSError as error:
        if isinstance(error, urllib.error.HTTPError) and error.code < 500:
            raise
        time.sleep(0.5)
"""


def new_repository(folder):
    git("init", "--quiet", "--initial-branch=main", folder)
    for name, value in (("user.name", "Agent"), ("user.email", "agent@example.com"), ("commit.gpgSign", "false")):
        git("config", name, value, cwd=folder)
    git("commit", "--allow-empty", "--message=Begin", cwd=folder)
    return folder


def new_runner(name, repository, url, token, *options):
    """Not yet started. Its home and its output are beside the repository."""
    folder = repository.parent
    (home := folder / f"{name}-home").mkdir()
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "DIBS_URL": url, "DIBS_TOKEN": token}
    command = [DIBS, "run", f"--label={LABEL}", "--land=local", "--trunk=main", f"--check={CHECK}", *options]
    command += ["--", sys.executable, "-S", "-c", AGENT]
    return Child(name, command, folder / f"{name}.pid", repository, env, folder / f"{name}.log", stop_seconds=10)
