"""Those who wait: how soon they hear, and what a thousand of them cost everyone else."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from app.accounts.devices import sign_in
from app.http.pages.visitor import cookie_name
from benchmarks.loop import AGENTS, rate
from benchmarks.products import DibsAgent
from benchmarks.stack import Crew, new_crew

_SETTLE_SECONDS = 0.1


@asynccontextmanager
async def live_stream(url: str, cookie: str) -> AsyncIterator[asyncio.StreamReader]:
    """What an open board listens to, read up to its first message."""
    address = urlsplit(url)
    reader, writer = await asyncio.open_connection(address.hostname, address.port)
    try:
        writer.write(f"GET /live HTTP/1.1\r\nHost: {address.netloc}\r\nCookie: {cookie}\r\n\r\n".encode())
        await reader.readuntil(b"data: ")
        yield reader
    finally:
        writer.close()


def cookie_of(crew: Crew, url: str) -> str:
    return f"{cookie_name(urlsplit(url).netloc)}={sign_in(crew.person_id, crew.workspace_id)}"


async def answer_to_agent(url: str, times: int) -> list[float]:
    """Milliseconds from sending a person's answer to the waiting agent having it."""
    crew, taken = new_crew(1), []
    for _ in range(times):
        # New connections, so that the two land on the same worker only by chance.
        agent, person = DibsAgent(url, crew.agents[0]), DibsAgent(url, crew.person)
        await agent.fill(["Ask"])
        question = {"leaseToken": (await agent.call("start_task"))["leaseToken"], "question": "Which?"}
        item = (await agent.call("request_input", **question))["questionId"]
        waiting = asyncio.create_task(agent.call("request_input", waitSeconds=50, **question))
        await asyncio.sleep(_SETTLE_SECONDS)
        began = time.perf_counter()
        await person.call("resolve_item", itemId=item, answer="That.")
        assert (await waiting)["answered"]
        taken.append((time.perf_counter() - began) * 1000)
        agent.wire.close()
        person.wire.close()
    return taken


async def change_to_board(url: str, times: int) -> list[float]:
    """Milliseconds from sending a change to an open board's stream announcing it."""
    crew, taken = new_crew(1), []
    agent, cookie = DibsAgent(url, crew.agents[0]), cookie_of(crew, url)
    for _ in range(times):
        async with live_stream(url, cookie) as stream:
            await asyncio.sleep(_SETTLE_SECONDS)
            began = time.perf_counter()
            await agent.call("create_task", title="New")
            await stream.readuntil(b"data: ")
            taken.append((time.perf_counter() - began) * 1000)
    agent.wire.close()
    return taken


async def cycle_beside_idlers(url: str, idlers: int, seconds: float) -> float:
    """Half are agents' long polls and half open boards, all on the busy workspace, so every change concerns them."""
    crew, numbers = new_crew(AGENTS), itertools.count()
    cookie = cookie_of(crew, url)

    async def poll(token: str) -> None:
        agent = DibsAgent(url, token)
        try:
            while True:
                began = time.monotonic()
                await agent.call("start_task", allow="nothing_ready", waitSeconds=50)
                if time.monotonic() - began < 49:
                    return
        finally:
            agent.wire.close()

    async def watch() -> None:
        async with live_stream(url, cookie) as stream:
            while await stream.read(4096):
                pass

    idle = [asyncio.create_task(watch() if n % 2 else poll(crew.agents[n % AGENTS])) for n in range(idlers)]
    agents = [DibsAgent(url, token) for token in crew.agents]
    try:
        await asyncio.sleep(idlers / 200)
        finished = await rate(list(agents), lambda agent: agent.cycle_one(next(numbers)), seconds)
        assert not any(task.done() for task in idle), "An idler was turned away."
        return finished
    finally:
        for task in idle:
            task.cancel()
        for agent in agents:
            agent.wire.close()
