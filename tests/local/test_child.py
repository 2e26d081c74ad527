import sys

import pytest

from app.local.child import Child
from app.local.failure import Failure
from app.local.locks import is_locked

STUBBORN_FAMILY = """
import os, pathlib, signal
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if os.fork():
    pathlib.Path("up").touch()
signal.pause()
"""


def python(folder, code):
    (folder / "up").unlink(missing_ok=True)
    return Child(
        "The server",
        [sys.executable, "-c", code],
        folder / "server.pid",
        cwd=folder,
        env={},
        log=folder / "server.log",
        ready=(folder / "up").exists,
        stop_seconds=0.1,
    )


def test_stopping_ends_a_child_that_ignores_signals_and_all_it_forked(tmp_path):
    child = python(tmp_path, STUBBORN_FAMILY)
    child.start()
    (tmp_path / "same.pid").hardlink_to(child.pid_file)
    assert is_locked(tmp_path / "same.pid")
    child.stop()
    assert not is_locked(tmp_path / "same.pid")


def test_starting_ends_what_an_earlier_run_left_behind(tmp_path):
    orphan = python(tmp_path, STUBBORN_FAMILY)
    orphan.start()
    child = python(tmp_path, "import pathlib, signal; pathlib.Path('up').touch(); signal.pause()")
    child.start()
    assert orphan.pid is None
    assert child.pid
    child.stop()
    orphan.stop()


def test_a_child_that_cannot_start_points_at_its_log(tmp_path):
    child = python(tmp_path, "raise SystemExit('no luck')")
    with pytest.raises(Failure, match=r"The server did not start.*server\.log"):
        child.start()
    child.stop()
    assert "no luck" in child.log.read_text()
