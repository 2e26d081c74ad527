import os
import subprocess
import sys

import pytest

from tests.faults.cluster import find_pgbouncer
from tests.gunicorn import ROOT

needs_pgbouncer = pytest.mark.skipif(not find_pgbouncer() and not os.environ.get("CI"), reason="Install pgbouncer.")


@pytest.mark.timeout(300)
@pytest.mark.parametrize(
    "way", [pytest.param([], id="direct"), pytest.param(["--pgbouncer"], id="pgbouncer", marks=needs_pgbouncer)]
)
def test_the_promises_hold_through_every_kind_of_crash(way):
    length = ["--seconds", "15", "--operations", "3000", "--every", "1.2", "--max-seconds", "120"]
    run = subprocess.run(
        [sys.executable, "-m", "tests.faults", *length, *way], cwd=ROOT, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
