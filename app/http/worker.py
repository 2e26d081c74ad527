"""Gunicorn's threaded worker, changed so that no client can hold its threads, its sockets or its main loop."""

import errno
import select
import selectors
import socket
import time
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import Any

from gunicorn import util
from gunicorn.workers.gthread import ThreadWorker

from app.db import watchers

PATIENCE_SECONDS = 30.0
CROWDED_PATIENCE_SECONDS = 1.0
CROWD = 10
LINGER_MILLISECONDS = 10
SLOWEST_BYTES_A_SECOND = 4096
REFUSED_BODY_BYTES = 2**30
"""Read and thrown away before closing: many clients look at the answer only once they have sent everything."""

_awaited: set["ClientSocket"] = set()


class ClientSocket(socket.socket):
    """Time spent waiting for the client is a debt, which it pays off in bytes. Too deep in debt, it is dropped."""

    debt = 0.0
    head = b""
    """A response's head, which waits for the start of its body: two packets would wake the client twice."""
    awaits_head = False

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        while True:
            try:
                data = super().recv(size, flags | socket.MSG_DONTWAIT)
            except BlockingIOError:
                self._wait(select.POLLIN)
            else:
                self._pay(len(data))
                return data

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        if self.awaits_head:
            self.head, self.awaits_head = data, False
            return
        left, self.head = memoryview(self.head + data), b""
        while left:
            try:
                sent = self.send(left, flags | socket.MSG_DONTWAIT)
            except BlockingIOError:
                self._wait(select.POLLOUT)
            else:
                self._pay(sent)
                left = left[sent:]

    def settimeout(self, seconds: float | None, /) -> None:
        """Gunicorn's own waits, for the rest of a body and for the client to close, run up the debt too."""

    def setblocking(self, flag: bool, /) -> None:
        """Every read and write says for itself that it does not block."""

    def speaks_within(self, milliseconds: int) -> bool:
        poll = select.poll()
        poll.register(self, select.POLLIN)
        return bool(poll.poll(milliseconds))

    def _pay(self, count: int) -> None:
        if self.debt:
            self.debt = max(0.0, self.debt - count / SLOWEST_BYTES_A_SECOND)

    def _wait(self, event: int) -> None:
        hurried = len(_awaited) >= CROWD or watchers.closing.is_set()
        if self.debt > (CROWDED_PATIENCE_SECONDS if hurried else PATIENCE_SECONDS):
            with suppress(OSError):
                self.shutdown(socket.SHUT_RDWR)
            raise ConnectionResetError(errno.ECONNRESET, "The client is too slow.")  # Gunicorn takes this quietly.
        poll, began = select.poll(), time.monotonic()
        poll.register(self, event)
        _awaited.add(self)
        poll.poll(CROWDED_PATIENCE_SECONDS * 1000)
        _awaited.discard(self)
        self.debt += time.monotonic() - began


class HttpWorker(ThreadWorker):  # type: ignore[misc]
    def enqueue_req(self, conn: Any) -> None:
        if conn.initialized or conn.data_ready:
            super().enqueue_req(conn)
            return
        # Gunicorn would give a new connection a thread and a second descriptor for 5 s before it had said a word.
        plain = conn.sock
        conn.sock = ClientSocket(plain.family, plain.type, plain.proto, plain.detach())
        conn.set_timeout()
        self.pending_conns.append(conn)
        self.poller.register(conn.sock, selectors.EVENT_READ, partial(self.on_pending_socket_readable, conn))

    def handle(self, conn: Any) -> Any:
        while True:
            conn.sock.debt = 0.0
            if not (keep := super().handle(conn)):
                # Gunicorn would wait 2 s for the client to close, in its main loop, with every other client on hold.
                util.close_graceful(conn.sock, timeout=PATIENCE_SECONDS, max_drain=REFUSED_BODY_BYTES)
                return keep
            # A busy client keeps its thread, which saves two hand-overs through the main loop on every call.
            if not (self.alive and self.nr_conns < self.cfg.threads and conn.sock.speaks_within(LINGER_MILLISECONDS)):
                return keep

    def handle_request(self, req: Any, conn: Any) -> Any:
        conn.sock.awaits_head = True
        try:
            return super().handle_request(req, conn)
        finally:
            conn.sock.awaits_head = False
            conn.sock.sendall(b"")

    def finish_request(self, conn: Any, future: Any) -> None:
        if conn.sock.fileno() < 0:  # Gunicorn would count a closed one off twice.
            self.nr_conns -= 1
        else:
            super().finish_request(conn, future)

    def murder_pending(self) -> None:
        """Gunicorn calls this on every turn of its loop. Idle connections give way to new ones, and to a shutdown."""
        now = time.monotonic()
        if not self.alive:
            for conn in self.pending_conns:
                conn.timeout = min(conn.timeout, now + CROWDED_PATIENCE_SECONDS)
        elif self.nr_conns >= self.worker_connections:
            idle = [line[0] for line in (self.pending_conns, self.keepalived_conns) if line]
            oldest = min(idle, key=lambda conn: conn.timeout, default=None)
            if oldest and now - (oldest.timeout - self.cfg.keepalive) > CROWDED_PATIENCE_SECONDS:
                oldest.timeout = now
                self.murder_keepalived()
        super().murder_pending()

    def handle_exit(self, number: int, frame: FrameType | None) -> None:
        super().handle_exit(number, frame)
        watchers.close()

    def handle_quit(self, number: int, frame: FrameType | None) -> None:
        watchers.close()  # Python waits for the pool's threads before it exits.
        super().handle_quit(number, frame)

    def is_parent_alive(self) -> bool:
        if not (alive := bool(super().is_parent_alive())):
            self.handle_exit(0, None)
        return alive
