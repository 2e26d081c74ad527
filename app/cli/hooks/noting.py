"""What a hook event changes in its session: the leases held, and whether the agent is working."""

import json
import subprocess
import time
from pathlib import Path

from app.cli.git import ask_git
from app.cli.hooks.events import Event, Moment
from app.cli.hooks.fence import fence, unfence
from app.cli.hooks.replies import news_in
from app.cli.hooks.session import Lease, Session
from app.core.dibs_launcher import python_module


def new_lease(url: str, task: Event, event: Event, *, borrowed: bool) -> Lease:
    return Lease(
        id=task["id"],
        title=task.get("title", ""),
        url=url,
        folder=event.get("cwd") or next(iter(event.get("workspace_roots", [])), "/"),
        takenAt=time.time(),
        head=None,
        subagent=event.get("agent_id"),
        borrowed=borrowed,
        news={},
        told=[],
        lost=False,
        asking=False,
        reminded=False,
    )


def note_reply(session: Session, url: str, event: Event, reply: Event) -> None:
    leases = session["leases"]
    token = reply.get("leaseToken")
    if token and token not in leases:  # A repeated call must not move the commit from which its patch is read.
        for earlier in [held for held in leases if leases[held]["id"] == reply["task"]["id"]]:
            del leases[earlier]
        leases[token] = new_lease(url, reply["task"], event, borrowed=False)
        fence(Path(leases[token]["folder"]), url, reply)
        leases[token]["head"] = _head(leases[token]["folder"])
    arguments = json.dumps(event.get("tool_input")) if reply else ""
    for held, lease in list(leases.items()):
        if held != token and held not in arguments:
            continue
        ended = reply["ok"] and event["tool_name"].endswith(("complete_task", "release_task"))
        if ended:
            unfence(Path(lease["folder"]), held)
        if ended and event["tool_name"].endswith("complete_task"):
            _send_patch(held, lease, str(Path(event.get("cwd") or lease["folder"]).absolute()))
        if ended or reply.get("code") == "lease_lost":
            del leases[held]
        lease["told"] = sorted({*lease["told"], *news_in(reply.get("briefing", reply))})
        lease["news"] = {key: text for key, text in lease["news"].items() if key not in lease["told"]}
    if reply.get("next", {}).get("ok"):
        note_reply(session, url, event | {"tool_name": "start_task", "tool_input": {}}, reply["next"])


def _head(folder: str) -> str | None:
    return ask_git(Path(folder), "rev-parse", "--verify", "--quiet", "HEAD")


def _send_patch(token: str, lease: Lease, folder: str) -> None:
    """HEAD is read here, before the agent goes on. The rest is slow, so another process does it."""
    if not lease.get("head") or (head := _head(folder)) in (None, lease["head"]):
        return
    order = {"url": lease["url"], "leaseToken": token, "folder": folder, "claimedAt": lease["head"], "head": head}
    sender = subprocess.Popen(
        python_module("app.cli.hooks.patch"),
        cwd="/",
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert sender.stdin
    with sender.stdin as pipe:
        pipe.write(json.dumps(order).encode())


def note_activity(session: Session, event: Event, moment: Moment) -> None:
    if moment is Moment.COMPACTING:
        session["compacted"] = True
    elif moment in (Moment.PROMPTED, Moment.USED_TOOL):
        session["activity"], session["activeAt"] = "working", time.time()
    elif moment is Moment.STOPPING and event.get("background_tasks"):
        session["activity"] = "background"
    elif moment is Moment.CLOSED:
        session["activity"] = "closed"
    elif moment is Moment.INTERRUPTED or (moment is Moment.UNATTENDED and session["activity"] == "working"):
        session["activity"] = "idle"
