"""The command that the demo's `dibs run` gives each task to. It writes the files in code.toml, and hands them in."""

import json
import sys
import tomllib
from pathlib import Path

from app.cli.failures import Json
from app.cli.server import Server


def read_code() -> Json:
    return tomllib.loads(Path(__file__).with_name("code.toml").read_text(encoding="utf-8"))


def write_files(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")


def work_on(handover: Json) -> None:
    scripts = {task["title"]: task["script"] for task in read_code()["tasks"]}
    script = scripts.get(handover["task"]["title"], {"outcome": "A script cannot do this task, so it changed nothing."})
    receipt = {"outcome": script["outcome"], "unknowns": script.get("unknowns")}
    write_files(Path.cwd(), script.get("files", {}))
    if handover["briefing"].get("reworkNote") and "reworked" in script:
        write_files(Path.cwd(), script["reworked"])
        receipt = {"outcome": script["reworked_outcome"]}
    Server.configured().call("POST", "/runs/complete", {"leaseToken": handover["leaseToken"], **receipt})


if __name__ == "__main__":
    work_on(json.load(sys.stdin.buffer))
