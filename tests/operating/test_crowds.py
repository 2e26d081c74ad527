"""Slow, idle and greedy clients against one real gunicorn process. Others must still be served."""

import resource
import select
import signal
import socket
import threading
from contextlib import ExitStack, contextmanager

import psutil
import pytest
import requests

from app.db.watchers import MAX_WATCHERS
from tests.gunicorn import running_server
from tests.operating.wire import METRICS_TOKEN, connection, head, metric, reply_of, rest, stream, tool, waiter
from tests.steps import at_once, start
from tests.worker import eventually

FEW_FILES = 160  # Room for 96 connections and 72 threads, so that a small crowd is too many.
CROWD = 150


@contextmanager
def one_process(folder, files=None, **settings):
    """Its soft limit on open files starts as low as a Mac's, and `files` is its hard one."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, most))  # For this end of the connections.
    limits = f"ulimit -Sn {min(files or 256, 256)} && ulimit -Hn {files or 4096}"
    with running_server(folder, 1, limits, DIBS_METRICS_TOKEN=METRICS_TOKEN, **settings) as server:
        (process,) = psutil.Process(server.process.pid).children()
        yield server
        assert server.process.poll() is not None or process.is_running()
        assert "Traceback" not in server.log.read_text()


@pytest.fixture(scope="module")
def cramped(services, tmp_path_factory):
    with one_process(tmp_path_factory.mktemp("cramped"), FEW_FILES, DIBS_RATE_LIMIT="300") as server:
        yield server


@contextmanager
def crowd(make, count=CROWD):
    with ExitStack() as sockets:
        yield [sockets.enter_context(make()) for _ in range(count)]


def answered(clients):
    poll = select.poll()
    for client in clients:
        poll.register(client, select.POLLIN)
    return len(poll.poll(0))


def is_served(server, agent):
    """The time-out is below the patience that a slow client gets when it is in nobody's way."""
    return requests.get(f"{server.url}/api/v1/me", headers=agent.headers, timeout=25).status_code == 200


STALLS = {
    "silence": lambda agent: "",
    "half a head": lambda agent: "GET /healthz HTTP/1.1\r\nHost: loc",
    "half a body": lambda agent: head("POST /api/mcp", Content_Length=100, **agent.headers) + "{",
    "half a form": lambda agent: head(
        "POST /sign-in", Content_Length=100, Content_Type="application/x-www-form-urlencoded"
    ),
    "no goodbye": lambda agent: head("GET /healthz", Connection="close"),
    "kept alive": lambda agent: head("GET /healthz"),
}


@pytest.mark.parametrize("stall", STALLS)
def test_more_stalled_clients_than_sockets_do_not_starve_another(cramped, agent, rival, stall):
    with crowd(lambda: connection(cramped, STALLS[stall](rival))):
        assert is_served(cramped, agent)


def test_clients_that_trickle_do_not_starve_another(cramped, agent):
    done = threading.Event()

    def trickle():
        while not done.wait(0.2):
            for client in clients:
                if not answered([client]):
                    client.send(b"a")

    with crowd(lambda: connection(cramped, "GET /healthz HTTP/1.1\r\nX-Slow: ")) as clients:
        trickling = threading.Thread(target=trickle)
        trickling.start()
        try:
            assert is_served(cramped, agent)
        finally:
            done.set()
            trickling.join()


def test_clients_that_never_read_do_not_starve_another(cramped, agent):
    def deaf():
        client = socket.socket()
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 500)  # The server's buffer then stays small too.
        client.connect(("127.0.0.1", int(cramped.url.rpartition(":")[2])))
        client.sendall(head("GET /api/v1/openapi.json").encode() * 20)
        return client

    with crowd(deaf, 100):
        assert is_served(cramped, agent)


def test_a_slow_client_that_is_in_nobodys_way_is_waited_for(cramped, agent):
    with connection(cramped, head("POST /api/v1/tasks", Content_Length=14, **agent.headers) + '{"title":') as slow:
        assert not select.select([slow], [], [], 2.5)[0]
        slow.sendall(b'"Hi"}')
        assert slow.recv(12) == b"HTTP/1.1 200"


def test_a_flooding_connection_is_limited_while_another_works(cramped, team, agent, rival):
    lease = start(agent, team.task())

    def work(number):
        if number:
            return [rest(cramped, rival, "POST", "/tasks", title="Junk").status_code for _ in range(15)]
        return [reply_of(tool(cramped, agent, "report_progress", leaseToken=lease, note="On"))["ok"] for _ in range(10)]

    own, *flood = at_once(work, range(31))
    assert all(own)
    assert {status for each in flood for status in each} == {200, 429}


def test_waiters_past_the_limit_are_answered_at_once_and_a_stop_answers_the_rest(services, tmp_path, owner, agent):
    with one_process(tmp_path) as server, ExitStack() as sockets:
        streams = []
        while len(streams) < MAX_WATCHERS - 50:
            streams.extend(sockets.enter_context(crowd(lambda: stream(server, owner), 50)))
            eventually(lambda: answered(streams) == len(streams))
        waiters = sockets.enter_context(crowd(lambda: waiter(server, agent), 100))
        eventually(lambda: answered(waiters) == 50 and metric(server, "dibs_waiters") == MAX_WATCHERS)
        assert is_served(server, agent)
        with connection(server), connection(server, "GET /"):
            server.process.send_signal(signal.SIGTERM)
            assert server.process.wait(30) == 0
        assert all(b"nothing_ready" in each.makefile("rb").read() for each in waiters)
        assert all(each.makefile("rb").read().endswith(b"0\r\n\r\n") for each in streams)
    assert server.log.read_text() == ""  # Gunicorn says so when it has to kill a worker.


def test_with_few_files_waiters_still_leave_room_for_calls(cramped, agent, rival):
    with crowd(lambda: waiter(cramped, rival)):
        assert is_served(cramped, agent)
