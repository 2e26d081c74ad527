"""One visit to a seeded board: calls and pages, each measured and its reply checked."""

import gzip
import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from enum import Enum
from urllib.parse import urlencode, urlsplit

import orjson

from app.accounts import devices
from app.accounts.tokens import add_connection, issue_token
from app.change import change
from app.core.actors import Caller
from app.core.ids import hashed
from app.core.replies import Reply, to_json
from app.db.tables.workspaces import ActorRow
from app.dispatch import OPERATIONS, call
from app.http.pages.visitor import cookie_name
from benchmarks.scale.seed import Seeded

Send = Callable[[str, str, dict[str, str], bytes | None], tuple[int, bytes]]
"""Method, path, headers and body, to status and body."""


class Growth(Enum):
    FLAT = "flat"
    """A single-task call or a paged list: it should cost the same on any board."""
    WITH_WORK = "with work"
    """It has more to do on a larger board, such as a year to add up or thousands of dependents to unblock."""


@dataclass(frozen=True)
class Case:
    door: str
    name: str
    note: str = ""
    growth: Growth = Growth.FLAT
    limit_ms: float | None = None

    def __str__(self) -> str:
        return f"{self.name}, {self.note}" if self.note else self.name


@dataclass(frozen=True)
class Who:
    caller: Caller
    token: str


@dataclass(frozen=True)
class Visit:
    board: Seeded
    url: str
    send: Send
    measure: Callable[[Case], AbstractContextManager[object]]
    owner: Who
    agent: Who
    member_id: str
    cookie: str
    door: str = "REST"
    reached: set[str] = field(default_factory=set)
    """The operations, paths and commands that have been measured."""

    def through(self, door: str) -> "Visit":
        return replace(self, door=door)

    def call(
        self,
        operation: str,
        note: str = "",
        /,
        *,
        has: str = "ok",
        refused: str | None = None,
        by: Who | None = None,
        growth: Growth = Growth.FLAT,
        limit_ms: float | None = None,
        **arguments: object,
    ) -> Reply:
        """The reply must have something in the field `has`, or be a refusal with that code."""
        door = self.door if OPERATIONS[operation].tool else "REST"
        method, path, body = (_as_rest if door == "REST" else _as_mcp)(operation, arguments)
        headers = {"Authorization": f"Bearer {(by or self._allowed(operation)).token}"}
        headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        case = Case(door, operation, note, growth, limit_ms)
        with self.measure(case):
            _, text = self.send(method, path, headers, body)
        reply: Reply = orjson.loads(text)
        reply = reply if door == "REST" else orjson.loads(reply["result"]["content"][0]["text"])
        assert reply.get("code") == refused and (refused or reply.get(has)), f"{case}: {reply}"
        self.reached.add(operation)
        return reply

    def arrange(self, operation: str, /, *, by: Who | None = None, **arguments: object) -> Reply:
        """Unmeasured, to set a scene or clear it away."""
        reply: Reply = orjson.loads(to_json(call((by or self._allowed(operation)).caller, operation, arguments)))
        return reply

    def task(self, **fields: object) -> str:
        fields.setdefault("title", "Deploy the invoice cache")
        return str(self.arrange("create_task", by=None, **fields)["task"]["id"])

    def lease(self, **fields: object) -> str:
        """On a new task."""
        return str(self.arrange("start_task", id=self.task(**fields))["leaseToken"])

    def page(
        self, path: str, shows: str, note: str = "", growth: Growth = Growth.FLAT, limit_ms: float | None = None
    ) -> str:
        """`note` stands for a path that differs from board to board."""
        with self.measure(Case("Page", note or path, "", growth, limit_ms)):
            headers = {"Host": urlsplit(self.url).netloc, "Cookie": self.cookie, "Accept-Encoding": "gzip"}
            status, body = self.send("GET", path, headers, None)
        text = (gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body).decode(errors="replace")
        assert status == 200 and shows in text, f"{path} answered {status}, without {shows!r}"
        self.reached.add(path.partition("?")[0])
        return text

    def connect(self, name: str, scope: str) -> Who:
        return _connect(self.board, self.member_id, name, scope)

    def _allowed(self, operation: str) -> Who:
        return self.agent if OPERATIONS[operation].scope.name in ("READ", "WRITE", "FULL") else self.owner


def arrive(board: Seeded, url: str, send: Send, measure: Callable[[Case], AbstractContextManager[object]]) -> Visit:
    with change(Caller(board.workspace_id)) as c:
        present = {row.name: row for row in c.all(ActorRow, "SELECT * FROM actors WHERE workspace_id = %(ws)s")}
        token = issue_token(c, present["Agent 1"].id)
    agent = Who(Caller(board.workspace_id, present["Agent 1"].id, hashed(token)), token)
    member = present["Owner"]
    cookie = f"{cookie_name(urlsplit(url).netloc)}={devices.sign_in(member.person_id, board.workspace_id)}"
    return Visit(board, url, send, measure, _connect(board, member.id, "Terminal", "person"), agent, member.id, cookie)


def _connect(board: Seeded, member_id: str, name: str, scope: str) -> Who:
    with change(Caller(board.workspace_id)) as c:
        connection = add_connection(c, member_id, name, scope)
        token = issue_token(c, connection)
    return Who(Caller(board.workspace_id, connection, hashed(token)), token)


def _as_rest(name: str, arguments: Mapping[str, object]) -> tuple[str, str, bytes | None]:
    operation, rest = OPERATIONS[name], dict(arguments)
    path = "/api/v1" + re.sub(r"\{(\w+)}", lambda found: str(rest.pop(found[1])), operation.path)
    if operation.writes:
        return operation.method, path, orjson.dumps(rest)
    return "GET", f"{path}?{urlencode(rest, doseq=True)}", None


def _as_mcp(name: str, arguments: Mapping[str, object]) -> tuple[str, str, bytes | None]:
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    return "POST", "/api/mcp", orjson.dumps(message)
