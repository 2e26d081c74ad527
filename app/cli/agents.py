"""Seeing, pausing and stopping agents from a terminal."""

from collections.abc import Callable
from typing import TypeVar
from urllib.parse import quote

import click

from app.cli.failures import Json, Refused
from app.cli.outline import one_line
from app.cli.output import json_option, report
from app.cli.server import Server
from app.cli.terminal import relative

F = TypeVar("F", bound=Callable[..., object])


def _target_options(command: F) -> F:
    runner = click.option(
        "--runner", metavar="ID", callback=_not_blank, help="Only this runner, by its id from `dibs runners`."
    )
    return click.option("--project", callback=_not_blank, help="Only this project: its name or id.")(runner(command))


def _not_blank(_context: click.Context, _option: click.Parameter, value: str | None) -> str | None:
    """A script's unset variable must not pause or resume the whole workspace."""
    if value is not None and not value.strip():
        raise click.BadParameter("it is empty. Leave it out to mean the whole workspace.")
    return value


@click.command()
@json_option
def runners() -> None:
    """Show each runner, what it is doing, and what is paused."""
    reply = Server.configured().pages("/runners", "runners", {})
    lines = [_describe(runner) for runner in reply["runners"]] or [
        "No runner has been seen. Start one with `dibs run`."
    ]
    report(reply, "\n".join([*lines, *map(_describe_pause, reply["pauses"])]))


@click.command()
@click.argument("words", metavar="[REASON]", required=False)
@click.option("--reason", hidden=True)
@_target_options
@json_option
def pause(words: str | None, reason: str | None, project: str | None, runner: str | None) -> None:
    """Let nothing start or land until `dibs resume`. Live runs go on."""
    reply = _as_person("/pause", projectId=project, runnerId=runner, reason=words or reason)
    report(reply, "\n".join(map(_describe_pause, reply["pauses"])))


@click.command()
@_target_options
@json_option
def resume(project: str | None, runner: str | None) -> None:
    """Lift a pause. With no option, that of the workspace."""
    reply = _as_person("/resume", projectId=project, runnerId=runner)
    report(reply, "\n".join(map(_describe_pause, reply["pauses"])) or "Nothing is paused now.")


@click.command()
@click.argument("task_id", metavar="ID")
@click.argument("reason")
@click.option("--again", is_flag=True, help="Hand the task to the next agent, instead of putting it in Backlog.")
@json_option
def stop(task_id: str, reason: str, again: bool) -> None:
    """End a task's live run, and put the task in Backlog. Its agent and the next run are told the REASON."""
    reply = _as_person(f"/tasks/{quote(task_id, safe='')}/{'force-release' if again else 'stop'}", reason=reason)
    report(reply, f"{reply['id']} is now in {reply['state']}.")


def _as_person(path: str, **arguments: object) -> Json:
    try:
        return Server.configured().call("POST", path, arguments)
    except Refused as refusal:
        hint = {"hint": "Only a person can do that: run `dibs login --person`."}
        raise Refused(refusal.reply | (hint if refusal.code == "forbidden" else {})) from refusal


def _describe(runner: Json) -> str:
    doing = ", ".join(runner.get("tasks", [])) or f"seen {relative(runner['lastSeenAt'])}"
    cost = f"  ${runner['today']['costUsd']:.2f} today" if runner["today"]["costUsd"] else ""
    fault = f"\n  {one_line(runner['fault'])}" if "fault" in runner else ""
    filters = runner["filters"]
    takes = filter(None, [runner.get("repository"), filters.get("projectId"), *filters.get("labels", [])])
    who = one_line(" · ".join([f"{runner['command']} on {runner['machine']}", *takes]))
    return f"{runner['id']}  {runner['state']:<7}  {who}  {doing}{cost}{fault}"


def _describe_pause(entry: Json) -> str:
    what = f"the project {one_line(entry['project'])}" if "project" in entry else "the workspace"
    what = f"runner {entry['runnerId']}" if "runnerId" in entry else what
    because = f": {one_line(entry['reason'])}" if "reason" in entry else "."
    return f"{entry['by']} paused {what} {relative(entry['at'])}{because}"
