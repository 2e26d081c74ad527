"""Gunicorn's settings. Flags on its command line win over these."""

import gc
import os
import signal
from types import FrameType
from typing import Any

from app.serving import ensure_serving
from app.store import watchers

bind = f"127.0.0.1:{os.environ.get('DIBS_PORT', '7420')}"
workers = int(os.environ.get("WEB_CONCURRENCY") or min(os.cpu_count() or 1, 4))
worker_class = "gthread"
threads = watchers.MAX_WATCHERS + 100  # Started only when needed: an idle waiter costs a thread and nothing else.
worker_connections = threads * 3
keepalive = 75  # Longer than most proxies keep an idle connection, so that they never reuse a closing one.
graceful_timeout = 10
preload_app = True
control_socket_disable = True
forwarded_allow_ips = ""  # Dibs reads forwarded headers itself, and only from DIBS_TRUSTED_PROXIES.
loglevel = "warning"


def when_ready(_arbiter: Any) -> None:
    gc.freeze()  # The collector then leaves the loaded code alone, and workers go on sharing its memory.


def post_worker_init(worker: Any) -> None:
    def stop(number: int, frame: FrameType | None) -> None:
        watchers.close()
        worker.handle_exit(number, frame)

    signal.signal(signal.SIGTERM, stop)
    ensure_serving()
