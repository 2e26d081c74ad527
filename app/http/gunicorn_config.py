"""Gunicorn's settings. Flags on its command line win over these."""

import gc
import os
import resource
from typing import Any

from app.core.observe import metrics
from app.core.settings import settings
from app.db import watchers
from app.http.serving import ensure_serving

_SPARE_THREADS = 100
_CONNECTIONS = 3 * (watchers.MAX_WATCHERS + _SPARE_THREADS)
_OTHER_FILES = 56  # Besides clients and the pool: Redis, pipes, logs, templates being read.


def _room_for_clients() -> int:
    """The usual limit on open files is 256 or 1,024, and a worker that meets it while accepting dies."""
    others = _OTHER_FILES + settings().pool_size
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = _CONNECTIONS + others if hard == resource.RLIM_INFINITY else min(_CONNECTIONS + others, hard)
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(allowed - others, 16)


bind = f"127.0.0.1:{os.environ.get('DIBS_PORT', '7420')}"
workers = int(os.environ.get("WEB_CONCURRENCY") or min(os.cpu_count() or 1, 4))
worker_class = "app.http.worker.HttpWorker"
worker_connections = _room_for_clients()
# Started only when needed: an idle waiter costs a thread and nothing else.
threads = min(watchers.MAX_WATCHERS + _SPARE_THREADS, worker_connections * 3 // 4)
sendfile = False  # It would wait for a slow reader without limit.
keepalive = 75  # Longer than most proxies keep an idle connection, so that they never reuse a closing one.
graceful_timeout = 10
preload_app = True
control_socket_disable = True
forwarded_allow_ips = ""  # Dibs reads forwarded headers itself, and only from DIBS_TRUSTED_PROXIES.
loglevel = "warning"


def when_ready(_arbiter: Any) -> None:
    gc.freeze()  # The collector then leaves the loaded code alone, and workers go on sharing its memory.


def post_worker_init(worker: Any) -> None:
    threads = min(worker.cfg.threads, worker.cfg.worker_connections)
    watchers.places = threads - min(_SPARE_THREADS, (threads + 3) // 4)
    ensure_serving()


def child_exit(_arbiter: Any, worker: Any) -> None:
    if metrics.meters:
        metrics.meters.forget_process(worker.pid)
