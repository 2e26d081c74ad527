"""The lease on a trunk, as its holder sees it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from threading import Event, Thread

from app.cli.failures import Exit, Json, Refused
from app.cli.lease import TIMEOUT
from app.cli.runner.registration import Registration

DEFAULT_SECONDS = 30
_RENEW_AT_LEAST_EVERY = 3.0


class Lease:
    def __init__(self, registration: Registration, landing_id: str, seconds: int) -> None:
        self._registration, self._id, self._seconds = registration, landing_id, seconds
        self.in_vain = Event()
        """Set when the lease is lost, or a patch that is being checked is withdrawn."""
        self.checking: frozenset[str] = frozenset()
        """The runs whose patches those are."""

    def call(self, path: str, **arguments: object) -> Json:
        return self._registration.call(path, {"landingId": self._id, **arguments})

    @contextmanager
    def renewing(self) -> Iterator[None]:
        done = Event()
        Thread(target=self._keep_renewing, args=[done], daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _keep_renewing(self, done: Event) -> None:
        server = replace(self._registration.server, timeout=TIMEOUT)
        arguments = {"landingId": self._id, "ttlSeconds": self._seconds}
        while not done.wait(min(self._seconds / 4, _RENEW_AT_LEAST_EVERY)):
            checking = self.checking
            try:
                reply = self._registration.call("/landings/renew", arguments, server)
                if checking & self.checking & set(reply.get("withdrawn", [])):
                    self.in_vain.set()
            except Refused as refusal:
                if refusal.kind == Exit.LEASE_LOST:
                    self.in_vain.set()
