"""The loop under load: many agents, counting only finished tasks."""

import asyncio
import itertools
import statistics
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from benchmarks.products import WORDS, Agent, Kind, Product, title

AGENTS = 16


@asynccontextmanager
async def board(product: Product[Kind], ready: int = 0, agents: int = AGENTS) -> AsyncIterator[list[Kind]]:
    crew = list(await product.agents(agents))
    try:
        await crew[0].fill([title(number) for number in range(ready)])
        yield crew
    finally:
        for agent in crew:
            agent.wire.close()


async def rate(crew: list[Agent], step: Callable[[Agent], Awaitable[object]], seconds: float) -> float:
    """Tasks finished a second, until time is up or none is left."""
    finished: list[object] = []
    began = time.perf_counter()

    async def work(agent: Agent) -> None:
        while time.perf_counter() - began < seconds and (task := await step(agent)) is not None:
            finished.append(task)

    await asyncio.gather(*map(work, crew))
    return len(finished) / (time.perf_counter() - began)


async def drain(product: Product[Agent], ready: int, seconds: float) -> float:
    taken: set[object] = set()

    async def step(agent: Agent) -> object | None:
        task = await agent.drain_one()
        assert task is None or task not in taken, f"{product.name} handed out {task} twice"
        taken.add(task)
        return task

    async with board(product, ready) as crew:
        return await rate(crew, step, seconds)


async def cycle(product: Product[Agent], seconds: float) -> float:
    numbers = itertools.count()
    async with board(product) as crew:
        return await rate(crew, lambda agent: agent.cycle_one(next(numbers)), seconds)


async def timed(action: Callable[[int], Awaitable[object]], times: int) -> list[float]:
    """Milliseconds for each of `times` calls, one after another."""
    taken = []
    for number in range(times):
        began = time.perf_counter()
        await action(number)
        taken.append((time.perf_counter() - began) * 1000)
    return taken


async def reads(product: Product[Agent], tasks: int) -> dict[str, float]:
    async with board(product, tasks, agents=1) as (agent,):

        async def search(word: str, expected: int) -> None:
            assert await agent.search(word) == expected, f"{product.name} did not find {expected} for {word}"

        return {
            "list": statistics.median(await timed(lambda _: agent.list_50(), 60)),
            "search": statistics.median(await timed(lambda n: search(WORDS[n % len(WORDS)], 50), 60)),
            "rare": statistics.median(await timed(lambda n: search(f"E{n * 197:05d}", 1), 60)),
            "list bytes": await agent.list_50(),
        }
