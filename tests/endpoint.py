"""A web server of the test's own, on loopback, that records what it is sent and answers as it is told."""

import json
import queue
import threading
from collections import defaultdict, deque
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest


@dataclass
class Received:
    method: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Endpoint(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.released = threading.Event()
        self.received = defaultdict(queue.Queue)
        self.answers = defaultdict(deque)
        self.pages = {}

    def page(self, path, body="", status=200, **headers):
        """Answer so from now on. `body` may be a function that takes the request handler and answers itself."""
        self.pages[path] = (status, body, headers)
        return self.url + path

    def answer(self, path, status, body="", **headers):
        """Answer so once."""
        self.answers[path].append((status, body, headers))

    def hang(self, path):
        """Answer nothing until `released` is set."""
        return self.page(path, lambda handler: self.released.wait() and handler.reply(200, "", {}))

    def next(self, path, seconds=30):
        return self.received[path].get(timeout=seconds)

    def drain(self, path):
        return [self.next(path) for _ in range(self.received[path].qsize())]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, server = urlsplit(self.path), self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        once = server.answers[url.path]
        status, content, headers = once.popleft() if once else server.pages.get(url.path, (200, "", {}))
        server.received[url.path].put(Received(self.command, dict(parse_qsl(url.query)), self.headers, body))
        with suppress(OSError):
            content(self) if callable(content) else self.reply(status, content, headers)

    do_POST = do_GET

    def reply(self, status, content, headers):
        content = content.encode() if isinstance(content, str) else content
        self.send_response(status)
        for name, value in ({"Content_Type": "text/html", "Content_Length": len(content)} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def running_endpoint(tls=None):
    with Endpoint() as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()


@pytest.fixture
def endpoint(configure):
    """This process is allowed to reach it."""
    configure(outbound_allow=["127.0.0.1"])
    with running_endpoint() as server:
        yield server
