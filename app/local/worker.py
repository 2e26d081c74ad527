"""The worker that `dibs up` runs: the same `python -m workers` as on a server of its own."""

import sys
from collections.abc import Mapping

from app.local.child import Child
from app.local.folder import DataFolder
from app.local.programs import SOURCE_ROOT


def worker(folder: DataFolder, env: Mapping[str, str]) -> Child:
    command = [sys.executable, "-m", "workers"]
    return Child("The worker", command, folder.pid_file("worker"), cwd=SOURCE_ROOT, env=env)
