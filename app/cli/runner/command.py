"""`dibs run`: claim tasks as places come free, and give each to the user's command."""

import shutil
import signal
import time
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from uuid import uuid4

import click

from app.cli.connect.clients import configured_url, known_clients
from app.cli.failures import Exit, Json, Refused
from app.cli.runner.attempt import Attempt, Setup
from app.cli.runner.relay import mcp_endpoint
from app.cli.runner.worktrees import Repository
from app.cli.server import BREATH, LONGEST_WAIT, Server

RETRY_SECONDS = 2


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True)
@click.option("--once", is_flag=True, help="Exit after one task.")
@click.option("--drain", is_flag=True, help="Exit when nothing is ready, instead of waiting for more.")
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
def run(
    command: tuple[str, ...],
    once: bool,
    drain: bool,
    parallel: int,
    project: str | None,
    labels: tuple[str, ...],
    minutes: float,
    ttl: int | None,
) -> None:
    """Work through the queue with COMMAND, which gets each task on standard input.

    `claude`, `codex` and `gemini` are started headless and connected to Dibs; what follows their name is
    passed on. Inside a git repository, each task gets its own worktree and branch.
    """
    if (program := shutil.which(command[0])) is None:
        raise click.BadParameter(f"{command[0]} is not on PATH, or is not executable.", param_hint="COMMAND")
    if Path(program).name == "gemini" and not configured_url(known_clients()["gemini"]):
        raise click.ClickException("Gemini CLI takes no MCP server from the command line. Run `dibs connect gemini`.")
    server = Server.configured()
    if server.call("GET", "/me")["scope"] == "person":
        raise Refused.because(
            "forbidden",
            "This token acts as a person, so the command could approve its own work.",
            "Set DIBS_TOKEN to an agent's token, or run `dibs login`.",
        )
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    with mcp_endpoint(server) as endpoint, ThreadPoolExecutor(parallel) as pool:
        argv = [str(Path(program).absolute()), *command[1:]]
        setup = Setup(server, endpoint, argv, Repository.around(Path.cwd()), minutes)
        queue = Queue(setup, {"projectId": project, "labels": labels or None, "ttlSeconds": ttl})
        running: set[Future[None]] = set()
        try:
            while started := queue.next(running, drain):
                running.add(pool.submit(Attempt(setup, started).run))
                finished, running = wait(running, None if len(running) >= parallel else 0, FIRST_COMPLETED)
                for attempt in finished:
                    attempt.result()
                if once:
                    break
            for attempt in running:
                attempt.result()
        except KeyboardInterrupt:
            click.echo("Stopping. Unfinished tasks are given back.", err=True)
        finally:
            setup.stopping.set()


class Queue:
    def __init__(self, setup: Setup, wanted: Json) -> None:
        self.setup, self.wanted = setup, wanted

    def next(self, running: set[Future[None]], drain: bool) -> Json | None:
        # If a reply is lost on the way, asking again under this id returns the same run.
        execution, said = uuid4().hex, None
        while True:
            busy = [attempt for attempt in running if not attempt.done()]
            patience = 0 if said is None else RETRY_SECONDS if drain else LONGEST_WAIT
            try:
                return self._start({"executionId": execution, "waitSeconds": patience})
            except Refused as refusal:
                if refusal.kind not in (Exit.TRY_LATER, Exit.UNREACHABLE):
                    raise
                if drain and self._is_empty(refusal):
                    if not busy:
                        return None
                    # Finishing a task may unblock another.
                    wait(busy, RETRY_SECONDS, FIRST_COMPLETED)
                    said = None
                    continue
                if refusal.code != said:
                    click.echo(f"Waiting. {refusal.message}", err=True)
                if refusal.code in ("unreachable", "rate_limited"):
                    time.sleep(refusal.reply.get("retryAfterSeconds", RETRY_SECONDS))
                elif patience:
                    time.sleep(BREATH)
                said = refusal.code

    def _is_empty(self, refusal: Refused) -> bool:
        if refusal.code != "attention_queue_full":
            return refusal.code == "nothing_ready"
        # A full Inbox is worth waiting out only if there is work behind it.
        wanted = {"state": "todo", "projectId": self.wanted["projectId"], "labels": self.wanted["labels"]}
        todo = self.setup.server.call("GET", "/tasks", wanted)
        return "nextCursor" not in todo and all(task.get("blocked") for task in todo["tasks"])

    def _start(self, arguments: Json) -> Json:
        try:
            return self.setup.server.call("POST", "/runs", self.wanted | arguments)
        except Refused as refusal:
            repository = self.setup.repository
            must_choose = refusal.reply.get("field") == "projectId" and not self.wanted["projectId"]
            if not (must_choose and repository and (origin := repository.origin())):
                raise
        self.wanted["projectId"] = origin
        return self._start(arguments)
