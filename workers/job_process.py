"""One outbox row in a process of its own, which gives its memory back and slows no other job."""

import gc
import os
import sys
import threading

import orjson

from app.db.outbox import Job
from workers import start_logging
from workers.jobs import run_job


def _end_with_worker() -> None:
    """Exit when the worker's pipe closes. With no worker to hold the row, another would start it a second time."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    start_logging()
    job = Job(**orjson.loads(sys.stdin.buffer.readline()))
    threading.Thread(target=_end_with_worker, daemon=True).start()
    os.nice(5)  # Agents' calls come first.
    gc.disable()  # Garbage collection took a quarter of an import, and the process is about to end anyway.
    run_job(job)
