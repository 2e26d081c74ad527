"""Records each real client's stream on the scripted model, for tests/cli/streams. Set RECORD to replace the files."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.clients.model import Model, Shell, Tool, lease_token
from tests.clients.test_watching import each_agent, finished, run  # noqa: F401

RECORDINGS = Path(__file__).parents[1] / "cli" / "streams" / "recorded"
# These list the client's own tools, commands and models, and are most of a stream.
LISTS = {"tools", "slash_commands", "skills", "agents", "plugins", "availableCommands", "configOptions", "models"}
LISTS |= {"capabilities", "terminal_slash_commands"}
# These hold paths of the machine that it was recorded on.
PATHS = {"memory_paths", "messaging_socket_path"}


def without_lists(value):
    if isinstance(value, dict):
        return {name: without_lists(each) for name, each in value.items() if name not in LISTS | PATHS}
    return value


@pytest.mark.skipif(not os.environ.get("RECORD"), reason="It changes files of the project.")
@each_agent
def test_record(client, run, team, machine):  # noqa: F811
    team.task()
    program, stream = machine.home.parent / "bin" / client.removesuffix("-acp"), machine.home / "stream"
    real = program.readlink()
    program.unlink()
    program.write_text(f'#!/bin/sh\ncase "$*" in *app-server) exec {real} "$@";; esac\n{real} "$@" | tee {stream}\n')
    program.chmod(0o755)

    def script():
        yield Shell("echo swept")
        request = yield Shell("ls absent")
        yield Tool("report_progress", leaseToken=lease_token(request), note="Halfway.")
        yield "I swept the yard."

    with Model(script()) as model:
        finished(run(client, model, "--once", allowed=client != "gemini-acp"))
    text = re.sub(r"\blt_[\w.-]{16,}", "LEASE", stream.read_text().replace(str(machine.home.parent), ""))
    lines = [json.dumps(without_lists(json.loads(line))) for line in text.splitlines() if line.startswith("{")]
    RECORDINGS.mkdir(exist_ok=True)
    (RECORDINGS / f"{client}.jsonl").write_text("\n".join(lines) + "\n")
