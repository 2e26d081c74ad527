"""The loop, for scripts and CI. A lease is never remembered on disk: whoever has the token holds the run."""

import shlex
import time
from collections.abc import Callable
from pathlib import Path

import click

from app.cli.exchange import LONGEST_WAIT
from app.cli.failures import Exit, Json, Refused
from app.cli.hooks.fence import fence, move_fence, unfence
from app.cli.lease import renew
from app.cli.outline import one_line, outline
from app.cli.output import json_option, report
from app.cli.server import POLL_GAP_SECONDS, Server
from app.cli.show import whole_task
from app.cli.tasks import given, or_input
from app.cli.terminal import printable, relative

_WORDS = ("description", "outcome", "scope", "doneCheck", "evidence", "stopAt")

lease_option = click.option(
    "--lease",
    "lease_token",
    envvar="DIBS_LEASE_TOKEN",
    show_envvar=True,
    required=True,
    metavar="TOKEN",
    help="The token that `dibs start` printed.",
)
wait_option = click.option(
    "--wait", type=click.IntRange(0), default=0, metavar="SECONDS", help="Wait this long for a result."
)


def _waiting(seconds: int, ask: Callable[[Json], Json]) -> Json:
    """One request waits 50 seconds at most, so a longer wait is several."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return ask({"waitSeconds": min(max(deadline - time.monotonic(), 0), LONGEST_WAIT)})
        except Refused as refusal:
            if refusal.kind is not Exit.TRY_LATER or time.monotonic() >= deadline:
                raise
        time.sleep(POLL_GAP_SECONDS)


@click.command()
@click.argument("id", required=False)
@click.option("--title", help="Make a new task, and claim it.")
@click.option("--project", "project_id", metavar="NAME", help="A project's name, id or repository URL.")
@click.option("-l", "--label", "labels", multiple=True, help="Only a task with this label.")
@click.option("--ttl", "ttl_seconds", type=int, metavar="SECONDS", help="The lease's length.  [default: 1200]")
@click.option("--execution", "execution_id", metavar="ID", help="Repeating this id returns the same live run.")
@click.option("--take-over", is_flag=True, help="Replace your own silent run, whose token you lost.")
@wait_option
@click.option("--shell", is_flag=True, help='Print exports, for: eval "$(dibs start --shell)"')
@json_option
def start(wait: int, shell: bool, **arguments: object) -> None:
    """Claim the task ID, or else the best ready task."""
    server = Server.configured()
    reply = _waiting(wait, lambda patience: server.call("POST", "/runs", given(arguments) | patience))
    task, token = reply["task"], reply["leaseToken"]
    if reply.pop("confirm", None):  # A lease that is won after a wait is short until its first renewal.
        renewal = renew(server.url, token)
        reply |= {name: renewal[name] for name in ("expiresAt", "renewEverySeconds")}
    fence(Path.cwd(), server.url, reply)
    exports = f"export DIBS_TASK_ID={shlex.quote(task['id'])} DIBS_LEASE_TOKEN={shlex.quote(token)}"
    lines = [
        f"{task['id']} is yours: {one_line(task['title'])}",
        outline({name: task.get(name) for name in _WORDS}),
        outline(reply.get("briefing", {})),
        outline({"inFull": whole_task(server, task["id"])["text"]}) if "cut" in reply else None,
        f"The lease ends {relative(reply['expiresAt'])}; `dibs progress` renews it.",
    ]
    text = "\n".join(filter(None, lines))
    if shell:
        click.echo(printable(text), err=True)
    report(reply, exports if shell else f"{text}\n{exports}")


@click.command()
@click.argument("note", required=False)
@click.option("--branch", help="The branch that the work is on.")
@lease_option
@json_option
def progress(**arguments: object) -> None:
    """Renew the lease, and print any answers and new comments."""
    reply = _under_lease("/runs/progress", arguments)
    report(reply, outline(reply))


@click.command()
@click.argument("question")
@click.option("-o", "--option", "options", multiple=True, help="A one-tap answer. Repeat for more.")
@wait_option
@lease_option
@json_option
def ask(wait: int, **arguments: object) -> None:
    """Ask a person, and print the answer if there is one. Asking the same again looks for it."""

    def poll(patience: Json) -> Json:
        reply = _under_lease("/runs/questions", arguments | patience)
        if wait and not reply["answered"] and not reply.get("closed"):
            raise Refused(reply | {"ok": False, "code": "unanswered", "message": "Nobody has answered yet."})
        return reply

    reply = _waiting(wait, poll)
    if not reply["answered"]:
        click.echo("It was closed unanswered." if reply.get("closed") else "Asked; no answer yet.", err=True)
    report(reply, reply.get("answer", ""))


@click.command()
@click.argument("outcome")
@click.option("--url", "urls", multiple=True, help="Evidence at an address.")
@click.option("--commit", "commits", multiple=True, help="A commit that holds the work.")
@click.option("--file", "files", multiple=True, help="A file that holds the work.")
@click.option("--claim", "claims", multiple=True, help="Something that you checked.")
@click.option("--not-done", multiple=True, help="Something that is left.")
@click.option("--unknown", "unknowns", multiple=True, help="Something that you could not find out.")
@click.option("--learning", "learnings", multiple=True, help="Something for the project's memory.")
@click.option("--next-step", help="One action that needs a person's approval.")
@click.option("--review", "needs_review", is_flag=True, help="Ask a person to look at it.")
@click.option("--failed", is_flag=True, help="The work did not succeed. A person decides what next.")
@lease_option
@json_option
def complete(urls: list[str], commits: list[str], files: list[str], outcome: str, **receipt: object) -> None:
    """Hand in the receipt. OUTCOME says what is now true; `-` reads it from input."""
    kinds = {"url": urls, "commit": commits, "file": files}
    artifacts = tuple({"kind": kind, "uri": uri} for kind, uris in kinds.items() for uri in uris)
    _end("/runs/complete", receipt | {"outcome": or_input(outcome), "artifacts": artifacts})


@click.command()
@click.argument("note", required=False)
@lease_option
@json_option
def release(**arguments: object) -> None:
    """Give the task back, with a NOTE for whoever takes it next."""
    _end("/runs/release", arguments)


def _under_lease(path: str, arguments: Json) -> Json:
    try:
        reply = Server.configured().call("POST", path, given(arguments))
    except Refused as refusal:
        move_fence(Path.cwd(), arguments["lease_token"], refusal.reply)
        raise
    move_fence(Path.cwd(), arguments["lease_token"], reply)
    return reply


def _end(path: str, arguments: Json) -> None:
    reply = _under_lease(path, arguments)
    unfence(Path.cwd(), arguments["lease_token"])
    report(reply, f"{reply['id']} is now in {reply['state']}.")
