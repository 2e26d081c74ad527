"""RQ jobs and their schedule. `python -m workers` runs them."""

import logging


def start_logging() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s worker: %(message)s")
    # RQ reports a missing Redis every second. The schedule says it once.
    logging.getLogger("rq").addHandler(logging.NullHandler())
    logging.getLogger("rq").propagate = False
