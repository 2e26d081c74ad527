import subprocess
import sys
from pathlib import Path

SERVING_UNTIL_THE_END = """
import atexit, threading
from app.http.serving import ensure_serving

def test_a_call_in_this_process(services):
    ensure_serving()
    atexit.register(lambda: print("Left:", *(thread.name for thread in threading.enumerate())))
"""


def test_nothing_is_left_to_report_that_the_tests_postgres_has_gone(tmp_path):
    (tmp_path / "test_inner.py").write_text(SERVING_UNTIL_THE_END)
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", f"--basetemp={tmp_path}/inner", tmp_path]
    run = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert "pulse" not in run.stdout.split("Left:")[1]
