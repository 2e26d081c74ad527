"""Stopping on Ctrl-C, SIGTERM or SIGHUP, within a bounded time."""

import os
import signal
import time
from contextlib import suppress
from threading import Event, Thread, main_thread

import click

from app.cli.runner.registration import Registration

# Enough to stop a command that ignores SIGTERM, and to give its task back.
SECONDS_TO_STOP = 20
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def stop_on_signals(stopping: Event, registration: Registration) -> None:
    def stop(number: int, _frame: object) -> None:
        if not stopping.is_set():  # A second signal must not cut the giving back short.
            stopping.set()
            registration.interrupted = number != signal.SIGINT
            raise KeyboardInterrupt

    readable, writable = os.pipe()
    os.set_blocking(writable, False)
    signal.set_wakeup_fd(writable, warn_on_full_buffer=False)
    Thread(target=_enforce_stop, args=[readable], daemon=True).start()
    for number in _SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, stop)


def _enforce_stop(signals: int) -> None:
    """A server or a git remote that takes a request and never answers must not keep this process alive."""
    while (number := os.read(signals, 1)[0]) not in _SIGNALS:
        pass
    # The signal may have reached another thread. Only the main one acts on it, and it may be in a long request.
    signal.pthread_kill(main_thread().ident or 0, number)
    time.sleep(SECONDS_TO_STOP)
    with suppress(OSError):
        click.echo("Gave up waiting. What was not given back is freed when its lease ends.", err=True)
    os._exit(1)  # Each command's guard stops it, as when the runner is killed.
