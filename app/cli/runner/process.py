"""The user's command, in a process group of its own, with the end of its output kept."""

import subprocess
import sys
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

from app.cli.runner import stopping
from app.cli.runner.presets import Launch

LINE_LIMIT = 16_384
TAIL_LINES = 60


class Command:
    def __init__(self, launch: Launch, folder: Path, grace: float, until: float, show: Callable[[str], None]) -> None:
        with launch.stdin.open("rb") as given:
            self._process = subprocess.Popen(
                launch.argv,
                cwd=folder,
                env=launch.env | {"PWD": str(folder)},
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        # The first deadline is an argument, so the guard has it however soon the runner is suspended.
        terms = [str(self._process.pid), str(grace), str(until), str(launch.files)]
        try:
            self._guard = subprocess.Popen(
                [sys.executable, "-P", "-m", stopping.__name__, *terms],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError:
            stopping.stop_family(self._process.pid, 0)
            raise
        self._tail: deque[str] = deque(maxlen=TAIL_LINES)
        self._reader = Thread(target=self._read, args=[show], daemon=True)
        self._reader.start()

    def allow_until(self, deadline: float) -> None:
        assert self._guard.stdin
        with suppress(BrokenPipeError):
            self._guard.stdin.write(f"{deadline}\n".encode())

    def exit_code(self, within: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(within)
        return None

    def stop(self, grace: float) -> str:
        """End all that is left of the command, and return the last of its output."""
        stopping.stop_family(self._process.pid, grace)
        self._guard.kill()
        self._guard.communicate()
        self._process.wait()
        self._reader.join(timeout=1)
        return "".join(self._tail.copy())

    def _read(self, show: Callable[[str], None]) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            for line in iter(partial(output.readline, LINE_LIMIT), ""):
                self._tail.append(line)
                with suppress(OSError):  # That nobody reads the runner's output must not break the command.
                    show(line.rstrip("\n"))
