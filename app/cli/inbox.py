"""The Inbox in a terminal. These commands need a token that acts as a person."""

import json
import re
import textwrap
from urllib.parse import quote

import click

from app.cli.failures import Json, Refused
from app.cli.outline import one_line, outline
from app.cli.output import json_option, report
from app.cli.patches import showing
from app.cli.server import Server
from app.cli.show import whole_task
from app.cli.terminal import relative

_IN_HEADING = ("id", "kind", "taskId", "title", "raisedBy", "createdAt", "patch")
_REASONS = {
    "task": "the task needs review",
    "project": "the project needs review",
    "receipt": "it was handed in for review",
    "failed": "THE AGENT SAYS THAT IT FAILED",
    "sent_back": "it was sent back before",
    "force_released": "a person stopped an earlier run",
    "unread_answer": "the agent never read an answer",
    "unread_comment": "the agent never read a person's comment",
    "waits_for_person": "a subtask or dependency still needs a person",
    "unread_note": "the notes were too long to hand over whole",
    "not_checked": "its code was not checked",
    "review_path": "it changes files that need a person",
    "secret": "one of its commits holds a secret",
    "new_head": "its code has changed since a person accepted it",
    "brings_more": "it brings more than was accepted, such as code beneath it that has not landed",
    "not_landed": "its earlier code was to land, but accepting this run lands nothing",
    "pull_request": "accepting merges its pull request, once GitHub allows",
}


@click.command()
@click.option("--snoozed", is_flag=True, help="Show what was put off until later.")
@json_option
def inbox(snoozed: bool) -> None:
    """Show the questions, reviews and stuck tasks that wait for a person, oldest first."""
    reply = _items(snoozed=snoozed)
    reply["items"] = [_with_patch(_whole(item)) for item in reply["items"]]
    full = ["The Inbox is full, so no new work starts."] if reply["full"] else []
    report(reply, "\n\n".join([*map(_describe, reply["items"]), *full]) or "Nothing is waiting for you.")


@click.command()
@click.argument("item")
@click.argument("text")
@json_option
def answer(item: str, text: str) -> None:
    """Answer a question. ITEM is its id from `dibs inbox`, or its task's id."""
    _resolve(_find(item, "question"), {"answer": text})


@click.command()
@click.argument("item")
@click.option("--no-next-step", is_flag=True, help="Accept the work without approving its next step.")
@json_option
def accept(item: str, no_next_step: bool) -> None:
    """Accept a receipt. ITEM is its id from `dibs inbox`, or its task's id.

    A next step is approved only through the item's own id, so that it is the step that you read.
    """
    found = _find(item, "review")
    if not no_next_step and (step := found.get("receipt", {}).get("nextStep")):
        raise Refused.because(
            "invalid_input",
            f"Accepting would approve this step: {step}",
            f"To approve it, run `dibs accept {found['id']}`. To take the work alone, add --no-next-step.",
        )
    _resolve(found, {"verdict": "accept", "approveNextStep": not no_next_step})


@click.command()
@click.argument("item")
@click.argument("note")
@json_option
def rework(item: str, note: str) -> None:
    """Send a receipt back, with a NOTE on what to change. ITEM is its id, or its task's id."""
    _resolve(_find(item, "review"), {"verdict": "rework", "note": note})


@click.command()
@click.argument("task_id", metavar="ID")
@click.argument("note")
@json_option
def send_back(task_id: str, note: str) -> None:
    """Reopen a Done task, with a NOTE on what to change. Its next receipt is reviewed."""
    try:
        reply = Server.configured().call("POST", f"/tasks/{quote(task_id, safe='')}/send-back", {"note": note})
    except Refused as refusal:
        raise _with_the_fix(refusal) from refusal
    report(reply, f"{reply['id']} is now in {reply['state']}.")


def _whole(item: Json) -> Json:
    """A person must see all of what they settle, and a list cuts a long item."""
    if "cut" not in item:
        return item
    whole: Json = json.loads(whole_task(Server.configured(), item["id"])["text"])
    return {name: value for name, value in item.items() if name != "cut"} | whole


def _with_patch(item: Json) -> Json:
    if item["kind"] != "review":
        return item
    server = Server.configured()
    task = server.call("GET", f"/tasks/{item['taskId']}")
    # A run that was not checked left no patch, and an earlier run's is not what is being reviewed.
    is_this_runs = "patch" in task and task["patch"]["runId"] == item.get("runId")
    return item | {"patch": showing.with_every_file(server, task)} if is_this_runs else item


def _items(*, snoozed: bool) -> Json:
    try:
        return Server.configured().pages("/inbox", "items", {"snoozed": snoozed})
    except Refused as refusal:
        raise _with_the_fix(refusal) from refusal


def _find(reference: str, kind: str) -> Json:
    if not (number := re.fullmatch(r"(?:t-|#)?(\d+)", reference, re.IGNORECASE)):
        return {"id": reference}
    task = f"T-{int(number[1])}"
    waiting = _items(snoozed=False)["items"] + _items(snoozed=True)["items"]
    found: list[Json] = [item for item in waiting if (item.get("taskId"), item["kind"]) == (task, kind)]
    if not found:
        done = " `dibs send-back` reopens a Done task." if kind == "review" else ""
        raise Refused.because("not_found", f"{task} has no open {kind}.", f"`dibs inbox` shows what is open.{done}")
    if len(found) > 1:
        choices = "".join(f"\n  {item['id']}  {one_line(item['question'])}" for item in found)
        raise Refused.because("invalid_input", f"{task} has several open questions.", f"Name one:{choices}")
    return found[0]


def _resolve(item: Json, verdict: Json) -> None:
    try:
        reply = Server.configured().call("POST", f"/inbox/{quote(item['id'], safe='')}/resolve", verdict)
    except Refused as refusal:
        raise _with_the_fix(refusal) from refusal
    step = f"\nApproved: {reply['approvedStep']}" if "approvedStep" in reply else ""
    report(reply, f"{reply['taskId']} is now in {reply['state']}.{step}")


def _with_the_fix(refusal: Refused) -> Refused:
    hint = {"hint": "Only a person settles the Inbox: run `dibs login --person`."}
    return Refused(refusal.reply | (hint if refusal.code == "forbidden" else {}))


def _describe(item: Json) -> str:
    if "reasons" in item:
        item = item | {"reasons": [_REASONS.get(reason, reason.replace("_", " ")) for reason in item["reasons"]]}
    body = outline({name: value for name, value in item.items() if name not in _IN_HEADING})
    if patch := item.get("patch"):
        option = " --since-review" if "reviewedHead" in patch else ""
        body = "\n".join([body, *showing.describe(patch), f"  Read it: dibs diff {item['taskId']}{option}"])
    return (
        f"{item['id']}  {item.get('taskId', '-')}  {one_line(item['title'])}\n"
        f"  {item['kind'].capitalize()} from {item['raisedBy']}, {relative(item['createdAt'])}\n"
        + textwrap.indent(body, "  ")
    )
