"""Ctrl-C and its relatives."""

import signal
from threading import Event


def stop_on_signals(stopping: Event) -> None:
    def stop(_number: int, _frame: object) -> None:
        if not stopping.is_set():  # A second signal must not cut the giving back short.
            stopping.set()
            raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, stop)
