"""The user's command, in a process group of its own, with the end of its output kept."""

import os
import signal
import subprocess
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread

import psutil

LINE_LIMIT = 16_384
TAIL_LINES = 60


class Command:
    def __init__(
        self, argv: list[str], folder: Path, env: dict[str, str], stdin: Path, show: Callable[[str], None]
    ) -> None:
        with stdin.open("rb") as given:
            self._process = subprocess.Popen(
                argv,
                cwd=folder,
                env=env,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        self._tail: deque[str] = deque(maxlen=TAIL_LINES)
        self._reader = Thread(target=self._read, args=[show], daemon=True)
        self._reader.start()

    def exit_code(self, within: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(within)
        return None

    def stop(self, grace: float) -> str:
        """End all that is left of the command, and return the last of its output."""
        # Agent clients put each shell command in a group of its own.
        strays: list[psutil.Process] = []
        if self._process.poll() is None:
            with suppress(psutil.Error):
                strays = psutil.Process(self._process.pid).children(recursive=True)
        self._signal(strays, signal.SIGTERM)
        deadline = time.monotonic() + grace
        while time.monotonic() < deadline and self._signal(strays, 0):
            time.sleep(0.02)
        self._signal(strays, signal.SIGKILL)
        self._process.wait()
        self._reader.join(timeout=1)
        return "".join(self._tail.copy())

    def _signal(self, strays: list[psutil.Process], number: int) -> bool:
        self._process.poll()
        reached = False
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, number)
            reached = True
        for stray in strays:
            with suppress(psutil.Error):
                stray.send_signal(number)
                reached |= stray.status() != psutil.STATUS_ZOMBIE
        return reached

    def _read(self, show: Callable[[str], None]) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            for line in iter(partial(output.readline, LINE_LIMIT), ""):
                self._tail.append(line)
                show(line.rstrip("\n"))
