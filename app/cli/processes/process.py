"""A running command under its guard: the agent, `setup` or a check. The end of its output is kept."""

import json
import os
import select
import signal
import socket
import subprocess
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from app.cli.failures import Json
from app.cli.git import environment_without_dibs
from app.cli.processes.stopping import FAMILY_VARIABLE, family_of, stop_all
from app.cli.streams.output import Output, OutputReader
from app.core.dibs_launcher import python_module


class Launch(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    stdin: Path = Path(os.devnull)
    files: Path | None = None
    """A private folder, which the guard deletes if the runner cannot."""
    reports_when_interrupted: bool = False
    """It prints its usage on SIGINT but not on SIGTERM, so it is sent that first."""

    @classmethod
    def of_script(cls, script: str) -> "Launch":
        """For `setup` and `check`, which run a task's code and so get none of Dibs's variables."""
        return cls(["sh", "-c", script], environment_without_dibs())


class Command:
    def __init__(self, launch: Launch, folder: Path, grace: float, until: float, output: Output) -> None:
        self._mark = uuid4().hex
        self._socket, guards_end = socket.socketpair()
        with guards_end:
            self._guard = subprocess.Popen(
                python_module("app.cli.processes.guard"),
                env=environment_without_dibs(),
                stdin=guards_end.fileno(),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        assert self._guard.stdout
        self._reader = OutputReader(self._guard.stdout, output)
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
        if "pid" not in (reply := self._receive()):
            self._socket.close()
            self._guard.wait()
            self._reader.finish()
            raise OSError(reply.get("errno"), reply.get("error", "Its guard did not start"), reply.get("filename"))
        self._pid: int = reply["pid"]

    def allow_until(self, deadline: float) -> None:
        self._send(str(deadline))

    def exit_code(self, within: float) -> int | None:
        """If the guard exits without reporting a code, it has stopped the command or was killed."""
        if not select.select([self._socket], [], [], within)[0]:
            return None
        return int(self._receive().get("exit", -signal.SIGKILL))

    def interrupt(self, patience: float) -> None:
        """For a command that is still running. Returns when it has ended, or after `patience` seconds."""
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGINT)
        self.exit_code(within=patience)

    def stop(self) -> str:
        """End all that is left of the command, and return the last of its output."""
        self._send("stop")
        with self._socket:
            was_killed = self._guard.wait() != 0
        if was_killed:
            stop_all(partial(family_of, self._pid, self._mark), 0)
        return self._reader.finish()

    def _send(self, line: str) -> None:
        with suppress(OSError):
            self._socket.sendall(f"{line}\n".encode())

    def _receive(self) -> Json:
        # Unbuffered, so that `select` sees the next message.
        with suppress(OSError), self._socket.makefile("rb", buffering=0) as messages:
            return dict(json.loads(messages.readline() or "{}"))
        return {}
