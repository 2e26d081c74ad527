"""Prints a recorded stream's kind of lines, and runs the runner's hooks as Claude Code does."""

import json
import os
import subprocess
import sys
from pathlib import Path


def option(name):
    return sys.argv[sys.argv.index(name) + 1] if name in sys.argv else None


def emit(**line):
    print(json.dumps(line), flush=True)


def say(text):
    emit(type="assistant", message={"id": text, "content": [{"type": "text", "text": text}]})


def hook(name, **event):
    (entry,) = json.loads(Path(option("--plugin-dir"), "hooks/hooks.json").read_text())["hooks"][name]
    told = json.dumps({"hook_event_name": name, "session_id": "s1", **event})
    printed = subprocess.run(entry["hooks"][0]["command"], shell=True, input=told, capture_output=True, text=True)
    return json.loads(printed.stdout or "{}").get("hookSpecificOutput", {})


def finish(cost, tokens=10):
    emit(type="result", total_cost_usd=cost, modelUsage={"model": {"inputTokens": tokens}})


def wait_for(path):
    Path(path).read_text()


if option("--resume") and os.environ.get("FORGETFUL"):
    sys.exit("No conversation found.")
prompt = sys.stdin.read()
emit(type="system", subtype="init", session_id="s1")
# A task's description is its script.
exec(json.loads(prompt[prompt.index("\n{") :])["task"]["description"])
