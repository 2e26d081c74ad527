"""Running the web server and the worker as two forks of one process.

They then share the memory of the libraries that both load. Started apart, they take about 60 MB more.
"""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

import click


def run_forked(*, web: Callable[[], None], worker: Callable[[], None]) -> None:
    """Run until SIGTERM, or until the web server ends. A worker that dies is started again."""
    gc.freeze()  # The collector would otherwise write to the shared pages, and each fork would get its own copy.
    gc.enable()
    web_pid, worker_pid = _fork(web), _fork(worker)
    stopping = False

    def stop(_number: int, _frame: FrameType | None) -> None:
        nonlocal stopping
        stopping = True
        with suppress(ProcessLookupError):
            os.kill(web_pid, signal.SIGTERM)

    signal.signal(signal.SIGTERM, stop)
    while os.wait()[0] == worker_pid:
        time.sleep(1)
        if stopping:
            os.waitpid(web_pid, 0)
            return
        click.echo("The worker stopped; starting it again.", err=True)
        worker_pid = _fork(worker)
    os.kill(worker_pid, signal.SIGTERM)
    os.waitpid(worker_pid, 0)


def _fork(run: Callable[[], None]) -> int:
    if pid := os.fork():
        return pid
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    run()
    sys.exit()
