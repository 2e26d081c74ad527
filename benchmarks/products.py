"""The same work, on each product, through its best interface. Every reply is checked."""

import random
import secrets
from collections.abc import Sequence
from typing import Any, ClassVar, Protocol, TypeVar

import orjson

from app.core.replies import Reply
from benchmarks.stack import new_crew
from benchmarks.wire import Wire

WORDS = ("billing", "login", "export", "search", "cache", "upload", "report", "invoice", "webhook", "schema", "retry")
_VERSION = "2026-07-28"
_ENVELOPE = {"io.modelcontextprotocol/protocolVersion": _VERSION, "io.modelcontextprotocol/clientCapabilities": {}}


def title(number: int) -> str:
    return f"Fix the {WORDS[number % 11]} {WORDS[number // 11 % 11]} fault, case E{number:05d}"


class Agent(Protocol):
    wire: Wire

    async def fill(self, titles: list[str]) -> None: ...

    async def drain_one(self) -> object | None:
        """Find, claim, renew and complete a task. Its id, or None if there was none to take."""

    async def cycle_one(self, number: int) -> object:
        """Create, claim, renew and complete a task."""

    async def list_50(self) -> int:
        """The bytes that a model would read."""

    async def search(self, word: str) -> int:
        """How many it found, of 50 asked for."""


Kind = TypeVar("Kind", bound=Agent, covariant=True)


class Product(Protocol[Kind]):
    name: str

    async def agents(self, count: int) -> Sequence[Kind]:
        """Agents on an empty board of their own."""


class DibsAgent:
    def __init__(self, url: str, token: str) -> None:
        self.wire = Wire(url, token)
        self.bytes_read = 0

    async def rpc(self, method: str, **params: object) -> Reply:
        headers = f"MCP-Protocol-Version: {_VERSION}\r\nMcp-Method: {method}\r\n"
        headers += f"Mcp-Name: {params['name']}\r\n" if "name" in params else ""
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": _ENVELOPE}}
        status, body = await self.wire.send("POST", "/api/mcp", message, headers)
        assert status == 200, body
        result: Reply = orjson.loads(body)["result"]
        return result

    async def call(self, tool: str, /, allow: str = "", **arguments: object) -> Reply:
        text = (await self.rpc("tools/call", name=tool, arguments=arguments))["content"][0]["text"]
        self.bytes_read = len(text.encode())
        reply: Reply = orjson.loads(text)
        assert reply["ok"] or reply["code"] == allow, text
        return reply

    async def fill(self, titles: list[str]) -> None:
        for first in range(0, len(titles), 200):
            tasks = [{"title": each, "columnId": "todo"} for each in titles[first : first + 200]]
            await self.call("bulk_create_tasks", tasks=tasks)

    async def drain_one(self) -> object | None:
        run = await self.call("start_task", allow="nothing_ready")
        return await self._finish(run) if run["ok"] else None

    async def cycle_one(self, number: int) -> object:
        task = (await self.call("create_task", title=title(number)))["task"]
        return await self._finish(await self.call("start_task", id=task["id"]))

    async def list_50(self) -> int:
        assert len((await self.call("list_tasks", state="todo", limit=50))["tasks"]) == 50
        return self.bytes_read

    async def search(self, word: str) -> int:
        return len((await self.call("search", query=word, limit=50))["results"])

    async def _finish(self, run: Reply) -> object:
        await self.call("report_progress", leaseToken=run["leaseToken"])
        assert (await self.call("complete_task", leaseToken=run["leaseToken"], outcome="Done."))["state"] == "done"
        return str(run["task"]["id"])


class FewerCallsAgent(DibsAgent):
    """The same work with `complete_task(next)` and `start_task(title)`, which each save a call."""

    _next: Reply | None = None

    async def drain_one(self) -> object | None:
        run = self._next or await self.call("start_task", allow="nothing_ready")
        if not run["ok"]:
            assert run["code"] == "nothing_ready", run
            return None
        await self.call("report_progress", leaseToken=run["leaseToken"])
        done = await self.call("complete_task", leaseToken=run["leaseToken"], outcome="Done.", next=True)
        assert done["state"] == "done"
        self._next = done["next"]
        return str(run["task"]["id"])

    async def cycle_one(self, number: int) -> object:
        return await self._finish(await self.call("start_task", title=title(number)))


class Dibs:
    def __init__(self, *urls: str, workspaces: int = 1, fewer_calls: bool = False) -> None:
        self.urls, self.workspaces = urls, workspaces
        self.name = "Dibs, with next and title" if fewer_calls else "Dibs"
        self._agent = FewerCallsAgent if fewer_calls else DibsAgent

    async def agents(self, count: int) -> list[DibsAgent]:
        tokens = [token for _ in range(self.workspaces) for token in new_crew(count // self.workspaces).agents]
        return [self._agent(self.urls[index % len(self.urls)], token) for index, token in enumerate(tokens)]


class PeerAgent:
    """wood-fired-tasks, over REST."""

    def __init__(self, wire: Wire, project: int, index: int, keeps_its_page: bool) -> None:
        self.wire, self.project, self.index, self.keeps_its_page = wire, project, index, keeps_its_page
        self.page: list[int] = []
        self.random = random.Random(index)

    async def call(self, method: str, path: str, body: object = None, *, allow: tuple[int, ...] = ()) -> Any:
        status, text = await self.wire.send(method, f"/api/v1{path}", body)
        self.bytes_read = len(text)
        assert status < 300 or status in allow, (status, text)
        return orjson.loads(text) if status < 300 else None

    async def fill(self, titles: list[str]) -> None:
        for each in titles:
            await self._create(each)

    async def drain_one(self) -> object | None:
        while True:
            if not (self.page and self.keeps_its_page):
                # Keeping a page works best when each agent takes a different one.
                self.page = (
                    self.keeps_its_page and await self._open(f"&offset={self.index * 50}")
                ) or await self._open()
                self.random.shuffle(self.page)
            if not self.page:
                return None
            if await self._finish(task := self.page.pop()):
                return task
            self.page = []  # Another agent is working through these.

    async def cycle_one(self, number: int) -> object:
        task = await self._create(title(number))
        assert await self._finish(task)
        return task

    async def list_50(self) -> int:
        assert len(await self._open()) == 50
        return self.bytes_read

    async def search(self, word: str) -> int:
        return len(await self._open(f"&search={word}"))

    async def _open(self, more: str = "") -> list[int]:
        listed = await self.call("GET", f"/tasks?project_id={self.project}&status=open&limit=50{more}")
        return [task["id"] for task in listed["data"]]

    async def _create(self, name: str) -> int:
        task = await self.call("POST", "/tasks", {"title": name, "project_id": self.project, "created_by": "bench"})
        return int(task["id"])

    async def _finish(self, task: int) -> bool:
        claim = ("POST", f"/tasks/{task}/claim", {"assignee": f"agent-{self.index}"})
        if not await self.call(*claim, allow=(409, 422)):
            return False
        await self.call(*claim)
        return bool((await self.call("PUT", f"/tasks/{task}", {"status": "done"}))["status"] == "done")


class Peer:
    _projects: ClassVar[list[int]] = []

    def __init__(self, url: str, token: str, *, keeps_its_page: bool = False) -> None:
        self.url, self.token, self.keeps_its_page = url, token, keeps_its_page
        self.name = "wood-fired-tasks" + (", working through each page" if keeps_its_page else "")

    async def agents(self, count: int) -> list[PeerAgent]:
        first = PeerAgent(Wire(self.url, self.token), 0, 0, False)
        while self._projects:  # It is not made to carry earlier runs' tasks. Dibs is.
            await first.wire.send("DELETE", f"/api/v1/projects/{self._projects.pop()}")
        project = (await first.call("POST", "/projects", {"name": f"bench-{secrets.token_hex(4)}"}))["id"]
        self._projects.append(project)
        first.wire.close()
        return [PeerAgent(Wire(self.url, self.token), project, index, self.keeps_its_page) for index in range(count)]
