"""RQ jobs and their schedule. `python -m workers` runs them."""

import logging

from app.core.observe import logs


def start_logging() -> None:
    logs.start_logging("worker")
    # RQ reports a missing Redis every second. The schedule logs it once.
    logging.getLogger("rq").addHandler(logging.NullHandler())
    logging.getLogger("rq").propagate = False
