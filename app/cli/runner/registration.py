"""The runner as the server knows it: its key, and its signs of life."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from threading import Event, Lock, Thread

from app.cli.failures import Json, Refused
from app.cli.git import readable
from app.cli.lease import LISTEN_EVERY, TIMEOUT
from app.cli.patches.commits import origin_url
from app.cli.runner.identity import claim_instance, runner_name
from app.cli.runner.repository import Repository
from app.cli.server import Server


class Registration:
    """The key stays in this process's memory: it is in no file, argument or variable that a command could read."""

    def __init__(self, server: Server, repository: Repository | None, command: str, slots: int, filters: Json) -> None:
        self.server = server
        self.checkout: Json = {}
        if repository:
            self.checkout = {"repository": origin_url(repository.root), "cloneId": repository.clone_id}
            self.checkout |= {"trunk": repository.config.trunk and readable(repository.config.trunk)}
            self.checkout |= {"land": repository.config.land}
        self._description = {"machine": socket.gethostname(), "command": command, "slots": slots, **filters}
        self._description["repos"] = repository and repository.remotes()
        self._description["instance"] = claim_instance(runner_name(command, filters))
        self.retry_now = Event()
        """Set when a person asks it not to wait out its fault."""
        self.interrupted = False
        self._key: str | None = None
        self._registering = Lock()
        self._runs: dict[str, tuple[float, Event]] = {}
        self._wake, self._closed = Event(), False

    def call(self, path: str, arguments: Json, server: Server | None = None) -> Json:
        """POST with the key, registering first if need be."""
        server = server or self.server
        key = self._registered(server)
        try:
            return server.call("POST", path, arguments | {"runnerKey": key})
        except Refused as refusal:
            if refusal.reply.get("field") != "runnerKey":
                raise
        # The server was restored from a backup that is older than this runner.
        return server.call("POST", path, arguments | {"runnerKey": self._registered(server, stale=key)})

    @contextmanager
    def reporting(self) -> Iterator[None]:
        Thread(target=self._keep_reporting, daemon=True).start()
        try:
            yield
        finally:
            self._closed = True
            self._wake.set()
            if self._key:
                self.report(stopped=True, interrupted=self.interrupted)

    @contextmanager
    def working_on(self, run_id: str, report_every: float) -> Iterator[Event]:
        """Keeps the server waiting for this run's patch. The event is set when the patch is no longer wanted."""
        self._runs[run_id] = (report_every, withdrawn := Event())
        if report_every < LISTEN_EVERY:
            self._wake.set()
        try:
            yield withdrawn
        finally:
            del self._runs[run_id]

    def report(self, **more: object) -> None:
        runs = self._runs.copy()
        with suppress(Refused):
            reply = self.call("/runners/report", {"runs": list(runs), **more}, replace(self.server, timeout=TIMEOUT))
            for run_id in reply.get("withdrawn", []):
                runs[run_id][1].set()
            if reply.get("retryNow"):
                self.retry_now.set()

    def _keep_reporting(self) -> None:
        while not self._closed:
            self.report()
            self._wake.wait(min([LISTEN_EVERY, *(every for every, _ in self._runs.copy().values())]))
            self._wake.clear()

    def _registered(self, server: Server, stale: str | None = None) -> str:
        with self._registering:
            if self._key is None or self._key == stale:
                self._key = str(server.call("POST", "/runners", self._description | self.checkout)["runnerKey"])
            return self._key
