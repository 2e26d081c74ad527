"""A real SMTP server on loopback."""

import email
import email.policy
import queue
import socket
from contextlib import contextmanager

import pytest
from aiosmtpd.controller import Controller


class Mailbox:
    def __init__(self, port):
        self.port, self.url = port, f"smtp://127.0.0.1:{port}"
        self.refusals = []
        """Replies to give instead of taking the next messages."""
        self._messages = queue.Queue()

    async def handle_DATA(self, _server, _session, envelope):
        if self.refusals:
            return self.refusals.pop(0)
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        message.raw, message.recipients = envelope.content, envelope.rcpt_tos
        self._messages.put(message)
        return "250 OK"

    def next(self, seconds=30):
        return self._messages.get(timeout=seconds)

    def drain(self):
        return [self.next() for _ in range(self._messages.qsize())]


@contextmanager
def running_mailbox(**options):
    with socket.create_server(("127.0.0.1", 0)) as free:
        box = Mailbox(free.getsockname()[1])
    controller = Controller(box, "127.0.0.1", box.port, server_hostname="localhost", ready_timeout=30, **options)
    controller.start()
    try:
        yield box
    finally:
        controller.stop()


@pytest.fixture
def mailbox(configure):
    """Mail is on in this process, and arrives here."""
    with running_mailbox() as box:
        configure(smtp_url=box.url)
        yield box
