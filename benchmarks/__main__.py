"""`python -m benchmarks`: the loop beside its fastest peer, then what has no peer."""

import asyncio
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
import psutil
import requests

from app.core.replies import to_json
from benchmarks import logs, loop, stopping, waiting
from benchmarks.chart import chart
from benchmarks.figures import Figures
from benchmarks.products import Agent, Dibs, Peer, Product
from benchmarks.stack import Stack, dibs_up, free_port, fresh_stack

DRAINS = {"Drain from 10,000 ready, tasks/s": 10_000, "Drain from 1,000 ready, tasks/s": 1_000}
HANG_UP_SECONDS = 25  # For the server to notice that every idler has gone.
CYCLE = "Cycle, tasks/s"


async def side_by_side(url: str, peers: list[Peer], repeats: int, seconds: float) -> Figures:
    """Interleaved, so that a slow minute costs each product alike. Only draining has a second way for the peer."""
    figures = Figures()
    dibs: list[Product[Agent]] = [Dibs(url), Dibs(url, fewer_calls=True)]
    for _ in range(repeats):
        for row, ready in DRAINS.items():
            for product in [*dibs, *peers]:
                figures.add(row, product.name, await loop.drain(product, ready, seconds))
        for product in [*dibs, *peers[:1]]:
            figures.add(CYCLE, product.name, await loop.cycle(product, seconds))
        for product in [*dibs[:1], *peers[:1]]:
            read = await loop.reads(product, 12_000)
            figures.add("List 50 of 12,000, ms", product.name, read["list"])
            figures.add("Search 12,000 for a word in a sixth of them, ms", product.name, read["search"])
            figures.add("Search 12,000 for a word in one, ms", product.name, read["rare"])
            figures.add("A list of 50, bytes", product.name, read["list bytes"])
    return figures


async def one_client(stack: Stack, figures: Figures) -> None:
    async with loop.board(Dibs(stack.url), 1000, agents=1) as (agent,):
        taken, sizes = [], []

        async def call(tool: str, **arguments: object) -> dict[str, str]:
            began = time.perf_counter()
            reply: dict[str, str] = await agent.call(tool, "", **arguments)
            taken.append((time.perf_counter() - began) * 1000)
            sizes.append(agent.bytes_read)
            return reply

        for _ in range(1000):
            token = (await call("start_task"))["leaseToken"]
            await call("report_progress", leaseToken=token)
            await call("complete_task", leaseToken=token, outcome="Done.")
        figures.add("A loop call, one client: median, ms", "Dibs", statistics.median(taken))
        figures.add("A loop call, one client: 99th percentile, ms", "Dibs", statistics.quantiles(taken, n=100)[98])
        figures.add("Replies to start, renew and complete, bytes", "Dibs", sum(sizes[-3:]))
        figures.add("`tools/list`, bytes", "Dibs", len(to_json(await agent.rpc("tools/list"))))


async def without_a_peer(stack: Stack, repeats: int, seconds: float) -> Figures:
    figures = Figures()
    for _ in range(repeats):
        await one_client(stack, figures)
    figures.add("An answer to the waiting agent, ms", "Dibs", *await waiting.answer_to_agent(stack.url, 30))
    figures.add("A change to an open board's stream, ms", "Dibs", *await waiting.change_to_board(stack.url, 30))
    figures.add("Stop to the command's signal, ms", "Dibs", *stopping.stop_to_signal(stack.url, 20))
    with replica() as second:
        for _ in range(repeats):
            for urls, replicas in (([stack.url], "1 replica"), ([stack.url, second], "2 replicas")):
                for count in (1, 16):
                    row = f"Cycle, {replicas}, {count} workspace{'s' * (count > 1)}, tasks/s"
                    figures.add(row, "Dibs", await loop.cycle(Dibs(*urls, workspaces=count), seconds))
    for _ in range(repeats):
        for idlers in (0, 1000):
            rate = await waiting.cycle_beside_idlers(stack.url, idlers, seconds)
            figures.add(f"Cycle beside {idlers:,} idle waiters and streams, tasks/s", "Dibs", rate)
        await asyncio.sleep(HANG_UP_SECONDS)
    return figures


@contextmanager
def replica() -> Iterator[str]:
    """A second gunicorn on the same Postgres and Valkey."""
    url = f"http://127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "gunicorn", "--bind", url.removeprefix("http://"), "wsgi:app"]
    with subprocess.Popen(command, cwd=Path(__file__).parents[1]) as process, requests.Session() as session:
        try:
            session.mount(
                url, requests.adapters.HTTPAdapter(max_retries=requests.adapters.Retry(9, backoff_factor=0.1))
            )
            session.get(f"{url}/readyz").raise_for_status()
            yield url
        finally:
            process.terminate()


def starting(repeats: int) -> Figures:
    figures = Figures()
    with tempfile.TemporaryDirectory() as folder:
        for number in range(repeats + 1):
            with dibs_up(Path(folder, "data")) as stack:
                figures.add(f"`dibs up`, {'warm' if number else 'new data folder'}, s", "Dibs", stack.seconds_to_ready)
                time.sleep(5)
                root = psutil.Process(stack.pid)
                memory = sum(each.memory_full_info().pss for each in [root, *root.children(recursive=True)])
                figures.add("The whole idle stack (PSS), MB", "Dibs", memory / 1e6)
    return figures


@click.command()
@click.option("--peer", metavar="URL", help="A running wood-fired-tasks. Its token is read from PEER_TOKEN.")
@click.option("--repeats", default=3, show_default=True)
@click.option("--seconds", default=5.0, show_default=True, help="The length of each run under load.")
@click.option("--only", type=click.Choice(["compare", "alone", "logs", "start"]))
@click.option("--chart", "chart_path", type=click.Path(path_type=Path), help="Write the comparison there as SVG.")
def main(peer: str | None, repeats: int, seconds: float, only: str | None, chart_path: Path | None) -> None:
    """Measure Dibs, started by `dibs up` on its defaults, and print Markdown tables."""
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    if only in (None, "start"):
        click.echo(starting(repeats).table())
    if only == "start":
        return
    with fresh_stack() as stack:
        if only in (None, "compare"):
            peers = [Peer(peer, os.environ["PEER_TOKEN"], keeps_its_page=way) for way in (False, True)] if peer else []
            figures = asyncio.run(side_by_side(stack.url, peers, repeats, seconds))
            click.echo(figures.table())
            if chart_path:
                chart_path.write_text(chart({row: figures.medians(row) for row in [*DRAINS, CYCLE]}))
        if only in (None, "alone"):
            click.echo(asyncio.run(without_a_peer(stack, repeats, seconds)).table())
        if only in (None, "logs"):
            click.echo(logs.measure(stack.url, repeats, seconds).table())


main()
