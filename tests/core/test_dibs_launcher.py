import os
import re
import subprocess

import pytest

from app.core.dibs_launcher import python_module
from tests.cli.terminal import DIBS
from tests.gunicorn import ROOT


@pytest.fixture
def project(tmp_path):
    """Someone's own, with modules that are named like ours and our libraries'."""
    (tmp_path / "app").mkdir()
    for name in ("app/__init__.py", "click.py"):
        (tmp_path / name).write_text("raise SystemExit('This is the project, not Dibs.')")
    return tmp_path


@pytest.mark.parametrize(
    "command",
    [
        [DIBS, "--version"],
        [DIBS, "hook", "claude", "--url", "http://localhost"],
        [*python_module("app.cli"), "--version"],
    ],
    ids=["dibs", "a hook", "a child"],
)
def test_a_projects_own_modules_do_not_replace_ours(project, command):
    environment = os.environ | {"PYTHONPATH": f".{os.pathsep}{project}", "HOME": str(project)}
    event = '{"hook_event_name": "Stop", "session_id": "1"}'
    run = subprocess.run(command, cwd=project, env=environment, input=event, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")


def test_every_child_module_is_started_through_the_launcher():
    sources = [*(ROOT / "app").rglob("*.py"), *(ROOT / "workers").rglob("*.py")]
    assert [path.name for path in sources if re.search(r'sys\.executable,[^\]]*"-m"', path.read_text())] == []
