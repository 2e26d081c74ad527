"""Running the repository's `check` in a folder."""

import time
from collections.abc import Sequence
from pathlib import Path
from threading import Event

from app.cli.failures import Json
from app.cli.processes.process import Command, Launch
from app.cli.streams.output import Output

OUTPUT_CHARACTERS = 8000
_GRACE_SECONDS = 5.0


class CheckInterrupted(Exception):
    pass


def check_result(command: str, *, passed: bool, output: str = "", **more: object) -> Json:
    return {"command": command, "passed": passed, "output": output, **more}


def run_checks(
    scripts: Sequence[str], folder: Path, minutes: float, output: Output, stop_on: Sequence[Event]
) -> list[Json]:
    """In order, up to the first that fails."""
    results = []
    for script in scripts:
        began = time.monotonic()
        command = Command(Launch.of_script(script), folder, _GRACE_SECONDS, float("inf"), output)
        try:
            while (code := command.exit_code(within=0.1)) is None and time.monotonic() < began + minutes * 60:
                if any(event.is_set() for event in stop_on):
                    raise CheckInterrupted
        finally:
            tail = command.stop()
        if code is None:
            tail += f"\nThe check was stopped at its time limit of {minutes:g} minutes."
        seconds = round(time.monotonic() - began, 1)
        results.append(check_result(script, passed=code == 0, output=tail, exitCode=code, seconds=seconds))
        if code != 0:
            break
    return results
