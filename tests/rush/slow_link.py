"""A phone's connection: a proxy that delays all but static files, and can lose a form or its reply."""

import socket
import socketserver
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

ROUND_TRIP_SECONDS = 0.4
GATEWAY_TIMEOUT = b"HTTP/1.1 504 Gateway Timeout\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
UNAVAILABLE = GATEWAY_TIMEOUT.replace(b"504 Gateway Timeout", b"503 Service Unavailable")


class SlowLink(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, server_url):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.server_port = urlsplit(server_url).port
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.losses = []
        """What to lose of the next posts: "request" or "reply" for each. The browser gets a 504."""
        self.outage = None
        """While it is "unavailable" every request gets a 503, and while it is "hanging" no reply."""


class _Connection(socketserver.BaseRequestHandler):
    delay, losing = 0, None

    def handle(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.server.server_port)) as upstream:
            threading.Thread(target=self._pass_replies, args=[upstream], daemon=True).start()
            while data := self.request.recv(65536):
                if self.server.outage:
                    self.request.sendall(UNAVAILABLE if self.server.outage == "unavailable" else b"")
                    continue
                if data.startswith((b"GET /", b"POST /")):
                    self.delay = 0 if data.startswith(b"GET /assets/") else ROUND_TRIP_SECONDS / 2
                    self.losing = self.server.losses.pop(0) if data.startswith(b"POST") and self.server.losses else None
                    time.sleep(self.delay)
                    if self.losing == "request":
                        self.request.sendall(GATEWAY_TIMEOUT)
                if self.losing != "request":
                    upstream.sendall(data)
            upstream.shutdown(socket.SHUT_RDWR)

    def _pass_replies(self, upstream):
        with suppress(OSError):
            while data := upstream.recv(65536):
                if data.startswith((b"HTTP/1.1 ", b"data:")):
                    time.sleep(self.delay)
                if self.losing == "reply":
                    self.request.sendall(GATEWAY_TIMEOUT)
                    break
                self.request.sendall(data)
            self.request.shutdown(socket.SHUT_RDWR)


@contextmanager
def slow_link(server_url):
    with SlowLink(server_url) as link:
        threading.Thread(target=link.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield link
        finally:
            link.shutdown()
