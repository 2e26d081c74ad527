"""`dibs run`: claim tasks as places come free, and give each to the user's command."""

import shutil
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import nullcontext
from itertools import count
from pathlib import Path

import click

from app.cli.agent.options import agent_options, checked_options
from app.cli.failures import Refused
from app.cli.landing.context import LanderContext
from app.cli.processes.stop_signals import stop_on_signals
from app.cli.pull_requests.lander import lander_for
from app.cli.runner.attempt import Attempt
from app.cli.runner.config import config_options
from app.cli.runner.context import AgentOptions, Runner
from app.cli.runner.identity import runner_name
from app.cli.runner.merge_watch import MergeWatch
from app.cli.runner.queue import Queue
from app.cli.runner.registration import Registration
from app.cli.runner.relay import mcp_endpoint
from app.cli.runner.repository import Repository
from app.cli.runner.secrets import redactor_of
from app.cli.server import Server
from app.cli.service.installing import install_service, service_options
from app.cli.terminal import printable


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
@click.option("--once", is_flag=True, help="Run one task (N with --parallel), or none if none is ready, and exit.")
@click.option("--drain", is_flag=True, help="Exit when nothing is ready or landing, instead of waiting for more.")
@click.option("--parallel", type=click.IntRange(1, 64), default=1, metavar="N", help="Run N tasks at a time.")
@click.option("--project", help="Take only this project's tasks: its name, id or repository URL.")
@click.option("--label", "labels", multiple=True, help="Take only tasks with this label.")
@click.option(
    "--time-limit",
    "minutes",
    type=click.FloatRange(0, min_open=True),
    default=60,
    metavar="MINUTES",
    help="Stop a task's command after this long.  [default: 60]",
)
@click.option("--ttl", type=click.IntRange(1), metavar="SECONDS", help="The length of each lease.")
@agent_options
@service_options
@config_options
def run(
    command: tuple[str, ...],
    once: bool,
    drain: bool,
    parallel: int,
    project: str | None,
    labels: tuple[str, ...],
    minutes: float,
    ttl: int | None,
    install: bool,
    acp: bool,
    ask: bool,
    max_cost: float | None,
    **flags: tuple[str, ...],
) -> None:
    """Work through the queue with COMMAND, which gets each task on standard input.

    `claude`, `codex` and `gemini` are started headless and connected to Dibs; what follows their name is
    passed on. Inside a git repository, each task gets its own worktree and branch, and the options from --trunk
    on override the keys of the same names in dibs.toml.
    """
    if (program := shutil.which(command[0])) is None:
        raise click.BadParameter(f"{command[0]} is not on PATH, or is not executable.", param_hint="COMMAND")
    agent = checked_options([program], AgentOptions(acp, ask, max_cost))
    repository = Repository.around(Path.cwd(), flags)
    server = Server.configured()
    if server.call("GET", "/me")["scope"] == "person":
        raise Refused.because(
            "forbidden",
            "This token acts as a person, so the command could approve its own work.",
            "Set DIBS_TOKEN to an agent's token, or run `dibs login`.",
        )
    if repository:
        click.echo(printable("\n".join(repository.config.describe())), err=True)
    filters = {"projectId": project, "labels": labels or None}
    if install:
        install_service(runner_name(Path(program).name, filters), server)
        return
    registration = Registration(server, repository, Path(program).name, parallel, filters)
    lander = None
    if repository and repository.config.land != "off":
        lander = lander_for(LanderContext.of(repository, registration, redactor_of(repository), minutes))
    with (
        mcp_endpoint(server) as endpoint,
        MergeWatch(repository, registration).watching() if repository else nullcontext(),
        registration.reporting(),
        lander.landing() if lander else nullcontext(),
        ThreadPoolExecutor(parallel) as pool,
    ):
        argv = [str(Path(program).absolute()), *command[1:]]
        runner = Runner(server, registration, endpoint, argv, repository, minutes, agent, lander)
        queue = Queue(runner, filters | {"ttlSeconds": ttl, "repos": repository and repository.remotes()})
        try:
            stop_on_signals(runner.stopping, registration)
            if not _work_through(queue, pool, parallel, once=once, drain=drain):
                raise click.ClickException("The runner stopped, since other tasks would fail in the same way.")
            if lander and once:
                lander.drain()
        except KeyboardInterrupt:
            click.echo("Stopping. Unfinished tasks are given back.", err=True)
        finally:
            runner.stopping.set()


def _work_through(queue: Queue, pool: ThreadPoolExecutor, places: int, *, once: bool, drain: bool) -> bool:
    running: set[Future[None]] = set()
    for _ in range(places) if once else count():
        if not (started := queue.next(running, drain or once)):
            break
        running.add(pool.submit(Attempt(queue.runner, started, queue.faults).carry_out))
        _wait_for_a_place(running, places)
        running = _unfinished(running)
    _wait_for_a_place(running, 1)
    _unfinished(running)
    return not queue.faults.is_faulty


def _unfinished(running: set[Future[None]]) -> set[Future[None]]:
    finished = {attempt for attempt in running if attempt.done()}
    for attempt in finished:
        attempt.result()  # Raises whatever it raised.
    return running - finished


def _wait_for_a_place(running: set[Future[None]], places: int) -> None:
    while len(busy := [attempt for attempt in running if not attempt.done()]) >= places:
        wait(busy, return_when=FIRST_COMPLETED)
