"""The worker as one of gunicorn's processes. Forked from the loaded web server, it shares that memory."""

import os
import signal
import time
from threading import Thread

from gunicorn.arbiter import Arbiter
from gunicorn.workers.base import Worker

from workers.__main__ import main as run_jobs


class JobWorker(Worker):  # type: ignore[misc]
    def init_process(self) -> None:
        """Nothing of gunicorn's own set-up, which is for serving requests."""
        for number in (*Arbiter.SIGNALS, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        for listener in self.sockets:
            listener.close()
        self.booted = True  # Or a fault in the worker would take the web server down too.
        Thread(target=self._stay_with_gunicorn, daemon=True).start()
        run_jobs()

    def _stay_with_gunicorn(self) -> None:
        while os.getppid() == self.ppid:
            self.notify()
            time.sleep(1)
        os.kill(os.getpid(), signal.SIGTERM)


class ArbiterWithJobs(Arbiter):  # type: ignore[misc]
    """Keeps one process more than asked for, which runs the jobs."""

    def setup(self, app: object) -> None:
        super().setup(app)
        self.num_workers += 1

    def spawn_worker(self) -> int:
        # After SIGHUP the old processes, with the old settings, are still here but about to be stopped.
        has_one = any(isinstance(each, JobWorker) and each.cfg is self.cfg for each in self.WORKERS.values())
        self.worker_class = self.cfg.worker_class if has_one else JobWorker
        return int(super().spawn_worker())
