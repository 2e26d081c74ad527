"""Ctrl-C and its relatives."""

import signal
from threading import Event

from app.cli.runner.registration import Registration


def stop_on_signals(stopping: Event, registration: Registration) -> None:
    def stop(number: int, _frame: object) -> None:
        if not stopping.is_set():  # A second signal must not cut the giving back short.
            stopping.set()
            registration.interrupted = number != signal.SIGINT
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, stop)
