"""Gunicorn's threaded worker, changed so that no client can hold its threads, its sockets or its main loop."""

import errno
import select
import selectors
import socket
import time
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from types import FrameType

from gunicorn import util
from gunicorn.http.message import Request
from gunicorn.workers.gthread import TConn, ThreadWorker

from app.db import watchers
from app.http import balancing

MAX_LAG_SECONDS = 30.0
CROWDED_MAX_LAG_SECONDS = 1.0
CROWD = 10
LINGER_MILLISECONDS = 10
MIN_BYTES_PER_SECOND = 4096
REFUSED_BODY_BYTES = 2**30
"""Read and thrown away before closing: many clients read the reply only once they have sent everything."""

_stalled: set["ClientSocket"] = set()


class ClientSocket(socket.socket):
    """Drops a client that falls 30 seconds behind 4 KB a second, or 1 second behind while many are stalling."""

    lag = 0.0
    """Seconds spent waiting for the client, less the time that its bytes would take at the slowest pace."""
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
                self._count_bytes(len(data))
                return data

    def sendall(self, data: bytes, flags: int = 0, /) -> None:  # type: ignore[override]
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
                self._count_bytes(sent)
                left = left[sent:]

    def settimeout(self, seconds: float | None, /) -> None:
        """Gunicorn's own waits, for the rest of a body and for the client to close, count as lag too."""

    def setblocking(self, flag: bool, /) -> None:
        """Does nothing: every read and write passes MSG_DONTWAIT."""

    def readable_within(self, milliseconds: int) -> bool:
        poll = select.poll()
        poll.register(self, select.POLLIN)
        return bool(poll.poll(milliseconds))

    def _count_bytes(self, count: int) -> None:
        if self.lag:
            self.lag = max(0.0, self.lag - count / MIN_BYTES_PER_SECOND)

    def _wait(self, event: int) -> None:
        strict = len(_stalled) >= CROWD or watchers.closing.is_set()
        if self.lag > (CROWDED_MAX_LAG_SECONDS if strict else MAX_LAG_SECONDS):
            with suppress(OSError):
                self.shutdown(socket.SHUT_RDWR)
            # Gunicorn closes the connection on this error without logging it.
            raise ConnectionResetError(errno.ECONNRESET, "The client is too slow.")
        poll, began = select.poll(), time.monotonic()
        poll.register(self, event)
        _stalled.add(self)
        poll.poll(CROWDED_MAX_LAG_SECONDS * 1000)
        _stalled.discard(self)
        self.lag += time.monotonic() - began


class HttpWorker(ThreadWorker):  # type: ignore[misc]
    def accept(self, listener: socket.socket) -> None:
        balancing.give_way(self.nr_conns)
        super().accept(listener)

    def notify(self) -> None:
        """Gunicorn calls this before each wait of its loop."""
        balancing.record(self.age, self.nr_conns)
        super().notify()

    def enqueue_req(self, conn: TConn) -> None:
        if conn.initialized or conn.data_ready:
            super().enqueue_req(conn)
            return
        # Gunicorn would give a new connection a thread and a second descriptor for 5 s before it had sent anything.
        plain = conn.sock
        conn.sock = ClientSocket(plain.family, plain.type, plain.proto, plain.detach())
        conn.set_timeout()
        self.pending_conns.append(conn)
        self.poller.register(conn.sock, selectors.EVENT_READ, partial(self.on_pending_socket_readable, conn))

    def handle(self, conn: TConn) -> object:
        while True:
            conn.sock.lag = 0.0
            if not (keep := super().handle(conn)):
                # Gunicorn would wait 2 s for the client to close, in its main loop, with every other client on hold.
                util.close_graceful(conn.sock, timeout=MAX_LAG_SECONDS, max_drain=REFUSED_BODY_BYTES)
                return keep
            # A busy client keeps its thread, which saves two hand-overs through the main loop on every call.
            if not (self.alive and self.nr_conns < self.cfg.threads and conn.sock.readable_within(LINGER_MILLISECONDS)):
                return keep

    def handle_request(self, req: Request, conn: TConn) -> object:
        conn.sock.awaits_head = True
        try:
            return super().handle_request(req, conn)
        finally:
            conn.sock.awaits_head = False
            conn.sock.sendall(b"")

    def finish_request(self, conn: TConn, future: Future[object]) -> None:
        if conn.sock.fileno() < 0:  # Gunicorn would subtract a closed connection from its count twice.
            self.nr_conns -= 1
        else:
            super().finish_request(conn, future)

    def murder_pending(self) -> None:
        """Gunicorn calls this on every turn of its loop. Idle connections give way to new ones, and to a shutdown."""
        now = time.monotonic()
        if not self.alive:
            for conn in self.pending_conns:
                conn.timeout = min(conn.timeout, now + CROWDED_MAX_LAG_SECONDS)
        elif self.nr_conns >= self.worker_connections:
            idle = [line[0] for line in (self.pending_conns, self.keepalived_conns) if line]
            oldest = min(idle, key=lambda conn: conn.timeout, default=None)
            if oldest and now - (oldest.timeout - self.cfg.keepalive) > CROWDED_MAX_LAG_SECONDS:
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
