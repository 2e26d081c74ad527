"""A running command under its guard: the agent, `setup` or a check. The end of its output is kept."""

import json
import os
import select
import signal
import socket
import subprocess
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Thread
from typing import NamedTuple
from uuid import uuid4

from app.cli.failures import Json
from app.cli.git import environment_without_dibs
from app.cli.redaction.redactor import Redactor
from app.cli.runner.stopping import FAMILY_VARIABLE, family_of, stop_all
from app.core.dibs_launcher import python_module

LINE_LIMIT = 16_384
TAIL_LINES = 200


class Launch(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    stdin: Path = Path(os.devnull)
    files: Path | None = None
    """A private folder, which the guard deletes if the runner cannot."""

    @classmethod
    def of_script(cls, script: str) -> "Launch":
        """For `setup` and `check`, which run a task's code and so get none of Dibs's variables."""
        return cls(["sh", "-c", script], environment_without_dibs())


class Output(NamedTuple):
    """Where a command's lines go, and what is taken out of them first."""

    redactor: Redactor
    show: Callable[[str], None]


class Command:
    def __init__(self, launch: Launch, folder: Path, grace: float, until: float, output: Output) -> None:
        self._mark = uuid4().hex
        self._socket, guards_end = socket.socketpair()
        with guards_end:
            self._guard = subprocess.Popen(
                python_module("app.cli.runner.guard"),
                env=environment_without_dibs(),
                stdin=guards_end.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
            )
        self._tail: deque[str] = deque(maxlen=TAIL_LINES)
        self._reader = Thread(target=self._read, args=[output], daemon=True)
        self._reader.start()
        order = {
            "argv": launch.argv,
            "env": launch.env | {"PWD": str(folder), FAMILY_VARIABLE: self._mark},
            "folder": str(folder),
            "stdin": str(launch.stdin),
            "files": launch.files and str(launch.files),
            "grace": grace,
            "until": until,
        }
        self._send(json.dumps(order))
        if "pid" not in (answer := self._receive()):
            self._socket.close()
            self._guard.wait()
            raise OSError(answer.get("errno"), answer.get("error", "Its guard did not start"), answer.get("filename"))
        self._pid: int = answer["pid"]

    def allow_until(self, deadline: float) -> None:
        self._send(str(deadline))

    def exit_code(self, within: float) -> int | None:
        """A guard that has gone without a word has stopped the command, or was killed."""
        if not select.select([self._socket], [], [], within)[0]:
            return None
        return int(self._receive().get("exit", -signal.SIGKILL))

    def stop(self) -> str:
        """End all that is left of the command, and return the last of its output."""
        self._send("stop")
        with self._socket:
            was_killed = self._guard.wait() != 0
        if was_killed:
            stop_all(partial(family_of, self._pid, self._mark), 0)
        self._reader.join(timeout=5)
        return "".join(self._tail.copy())

    def _send(self, line: str) -> None:
        with suppress(OSError):
            self._socket.sendall(f"{line}\n".encode())

    def _receive(self) -> Json:
        # Unbuffered, so that `select` sees the next message.
        with suppress(OSError), self._socket.makefile("rb", buffering=0) as messages:
            return dict(json.loads(messages.readline() or "{}"))
        return {}

    def _read(self, output: Output) -> None:
        assert self._guard.stdout
        redacted = output.redactor.stream()
        with self._guard.stdout as pipe:
            for line in iter(partial(pipe.readline, LINE_LIMIT), ""):
                self._keep(redacted.feed(line), output)
        self._keep(redacted.close(), output)

    def _keep(self, line: str, output: Output) -> None:
        if line:
            self._tail.append(line)
            with suppress(OSError):  # That nobody reads the runner's output must not break the command.
                output.show(line.rstrip("\n"))
