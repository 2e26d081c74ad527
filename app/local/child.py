"""A server process that can be started, stopped, killed and started again."""

import fcntl
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import psutil

from app.local.failure import Failure
from app.local.locks import open_lock, try_lock, wait_until
from app.local.unprivileged import RunAs

# Signals the child when its input closes, which happens however we die.
WATCHDOG = 'read _; kill -s "$0" "$1"'


@dataclass
class Child:
    """The process and all that it forks inherit a lock on `pid_file`.

    A held lock therefore proves that one of them is still alive, which no reboot, reused id or
    copied folder can fake.
    """

    name: str
    command: Sequence[str | Path]
    pid_file: Path
    cwd: Path
    env: Mapping[str, str]
    log: Path | None = None
    ready: Callable[[], bool] = lambda: True
    before_start: Callable[[], object] = lambda: None
    stop_signal: signal.Signals = signal.SIGTERM
    stop_seconds: float = 10
    exclusive: bool = False  # Never start while any process of an earlier start is alive.
    batch_scheduled: bool = False  # SCHED_BATCH: when woken, it does not preempt the process that woke it.
    pass_fds: Sequence[int] = ()
    run_as: RunAs = field(default_factory=lambda: RunAs())
    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    _watchdog: subprocess.Popen[bytes] | None = field(default=None, init=False)

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process and self._process.poll() is None else None

    def start(self) -> None:
        """Start, or start again after a death, and wait until it serves."""
        self.spawn()
        self.wait_ready()

    def spawn(self) -> None:
        self.stop()
        self.before_start()
        with ExitStack() as files:
            lock = files.enter_context(open_lock(self.pid_file))
            fcntl.flock(lock, fcntl.LOCK_EX)
            output = files.enter_context(self.log.open("ab")) if self.log else None
            self._process = subprocess.Popen(
                self.command,
                cwd=self.cwd,
                env=self.env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[lock.fileno(), *self.pass_fds],
                start_new_session=True,  # Ctrl-C reaches only us, so that children stop in order.
                **self.run_as,
            )
            lock.write(str(self._process.pid).encode())
        if self.batch_scheduled and sys.platform == "linux":
            with suppress(OSError):
                os.sched_setscheduler(self._process.pid, os.SCHED_BATCH, os.sched_param(0))
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", WATCHDOG, self.stop_signal.name.removeprefix("SIG"), str(self._process.pid)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def wait_ready(self, seconds: float = 300) -> None:
        if not wait_until(lambda: self.pid is None or self.ready(), seconds) or self.pid is None:
            where = f"in {self.log}" if self.log else "above"
            raise Failure(f"{self.name} did not start; its messages are {where}.")

    def kill(self) -> None:
        """Crash it, as a power cut would."""
        if self._process:
            self._process.kill()
            self._process.wait()
        self.stop()

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.send_signal(self.stop_signal)

    def stop(self) -> None:
        """Stop it, and whatever an earlier start left behind, even under an earlier `dibs up`."""
        if self._process:
            self.ask_to_stop()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(self.stop_seconds)
            self._process.kill()
            self._process.wait()
        if self._watchdog:
            self._watchdog.kill()
            self._watchdog.communicate()
        self._process, self._watchdog = None, None
        with open_lock(self.pid_file) as lock:
            if not try_lock(lock) and not self._end_orphans(lock) and self.exclusive:
                raise Failure(f"An earlier {self.name} still uses {self.cwd}: end it and try again.")
        self.pid_file.unlink(missing_ok=True)

    def _end_orphans(self, lock: IO[bytes]) -> bool:
        group = int(lock.read() or 0)
        patience = self.stop_seconds if self.exclusive else 1
        for how in (self.stop_signal, signal.SIGKILL):
            family = self._family() if self.exclusive else []
            # With their parent dead they can finish nothing, and its id may be a stranger's by now.
            abandoned = family and group not in [each.pid for each in family]
            if group and not abandoned:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(group, how)
            for each in family if abandoned or how is signal.SIGKILL else ():
                with suppress(psutil.Error):
                    each.kill()
            if wait_until(lambda: try_lock(lock), patience):
                return True
        return False

    def _family(self) -> list[psutil.Process]:
        """Each of Postgres's processes has a group of its own, so they are known by the lock that they inherited."""
        program, lock, found = Path(self.command[0]).name, str(self.pid_file.resolve()), []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.name() == program and any(file.path == lock for file in process.open_files()):
                    found.append(process)
        return found
