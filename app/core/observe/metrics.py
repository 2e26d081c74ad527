"""Counts and timings for Prometheus. Each web process writes to a mapped file, and a scrape adds the files up."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterable
from functools import cache

from prometheus_client import Counter, Gauge, Histogram, Metric, multiprocess, values

from app.core.settings import settings

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 15)


class Meters:
    def __init__(self) -> None:
        self.folder = os.environ[_FOLDER] = tempfile.mkdtemp(prefix="dibs-metrics-")
        atexit.register(self._remove_folder, os.getpid())
        # The library chose in-memory values when it was imported, before there was a folder.
        values.ValueClass = values.MultiProcessValue()  # type: ignore[no-untyped-call]
        # `labels` takes a lock and checks its arguments every time, which costs more than the counting.
        self.calls = cache(Counter("dibs_calls", "Calls.", ["operation", "code"], registry=None).labels)
        self.responses = cache(Counter("dibs_responses", "HTTP responses.", ["door", "status"], registry=None).labels)
        self.seconds = cache(
            Histogram(
                "dibs_call_seconds", "Calls that asked for no wait.", ["operation"], buckets=_BUCKETS, registry=None
            ).labels
        )
        self.waiters = Gauge("dibs_waiters", "Long polls and streams.", multiprocess_mode="livesum", registry=None)

    def collect(self) -> Iterable[Metric]:
        return multiprocess.MultiProcessCollector(None, self.folder).collect()  # type: ignore[no-untyped-call, no-any-return]

    def forget_process(self, pid: int) -> None:
        """Its counts stay, but its waiters have gone."""
        multiprocess.mark_process_dead(pid, self.folder)  # type: ignore[no-untyped-call]

    def _remove_folder(self, maker: int) -> None:
        if os.getpid() == maker:
            shutil.rmtree(self.folder, ignore_errors=True)


meters: Meters | None = None


def start_metering() -> None:
    """Call before forking. Without a token nobody could read them, so nothing is counted."""
    global meters
    if settings().metrics_token and meters is None:
        meters = Meters()
