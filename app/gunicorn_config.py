"""Gunicorn's settings. Flags on its command line win over these."""

import ctypes
import gc
import os
import platform
import resource

from gunicorn.arbiter import Arbiter
from gunicorn.workers.base import Worker

from app.core.observe import metrics
from app.core.settings import settings
from app.db import watchers
from app.http import balancing
from app.http.serving import ensure_serving

_SPARE_THREADS = 100
_CONNECTIONS = 3 * (watchers.MAX_WATCHERS + _SPARE_THREADS)
_OTHER_FILES = 56  # Besides clients and the pool: Redis, pipes, logs, templates being read.
_M_ARENA_MAX = -8  # From glibc's malloc.h.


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

# glibc spreads threads over eight heaps for each core, and every heap keeps the room that its largest upload took.
# Python runs one thread at a time, so one heap is enough.
if platform.libc_ver()[0] == "glibc":
    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)

# Python's recipe for sharing memory across a fork: collect nothing while loading, then freeze what was loaded.
gc.disable()


def when_ready(_arbiter: Arbiter) -> None:
    gc.freeze()
    gc.enable()


def post_worker_init(worker: Worker) -> None:
    gc.enable()  # SIGHUP reads this file again, and `when_ready` is not called then.
    threads = min(worker.cfg.threads, worker.cfg.worker_connections)
    watchers.capacity = threads - min(_SPARE_THREADS, (threads + 3) // 4)
    ensure_serving()


def child_exit(_arbiter: Arbiter, worker: Worker) -> None:
    balancing.forget(worker.age)
    if metrics.meters:
        metrics.meters.forget_process(worker.pid)
