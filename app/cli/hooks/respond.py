"""One hook event: note what the agent is doing, and pass on what its keeper has heard.

A hook makes no request itself, so a server that is down cannot stall the client.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from app.cli import private
from app.cli.hooks.events import EVENTS, Event, Moment
from app.cli.hooks.noting import new_lease, note_activity, note_reply
from app.cli.hooks.replies import dibs_reply
from app.cli.hooks.session import Lease, Session, client_process, editing, session_path
from app.core.dibs_launcher import python_module

PATIENCE = 1.0
HEARD_BY_MODEL = (Moment.OPENED, Moment.PROMPTED, Moment.USED_TOOL, Moment.STOPPING)


def respond(client: str, url: str) -> None:
    output: Event = {}
    try:
        event = json.load(sys.stdin.buffer)
        if moment := _moment(client, event):
            output = _output(client, event, moment, _handle(client, url, event, moment))
    except Exception as error:
        # Whatever went wrong here, the agent's own work must go on.
        print(f"dibs hook: {error!r}", file=sys.stderr)
    print(json.dumps(output))


def _moment(client: str, event: Event) -> Moment | None:
    moment = EVENTS[client].get(event["hook_event_name"])
    interrupted = event.get("is_interrupt") or event.get("status") in ("aborted", "error")
    return Moment.INTERRUPTED if moment and interrupted else moment


def _handle(client: str, url: str, event: Event, moment: Moment) -> str:
    process = client_process()
    path = session_path(client, event.get("conversation_id") or event["session_id"], process)
    reply = dibs_reply(event)
    handed_over = moment is Moment.PROMPTED and {"DIBS_RUN_ID", "DIBS_LEASE_TOKEN"} <= os.environ.keys()
    if not (path.exists() or "leaseToken" in reply.get("next", reply) or handed_over):
        return ""
    with editing(path) as session:
        session["client"] = process
        if handed_over:
            task = {"id": os.environ["DIBS_TASK_ID"], "title": ""}
            borrowed = new_lease(os.environ["DIBS_URL"], task, event, borrowed=True)
            session["leases"].setdefault(os.environ["DIBS_LEASE_TOKEN"], borrowed)
        note_reply(session, url, event, reply)
        note_activity(session, event, moment)
        if not session["leases"]:
            return ""
        _keep(path, session)
    if moment in (Moment.PROMPTED, Moment.STOPPING, Moment.CLOSED):
        _ask_keeper(path, "peek")
    # Cursor has no way to add to a prompt.
    if moment not in HEARD_BY_MODEL or (client == "cursor" and moment is Moment.PROMPTED):
        return ""
    return _news_for_model(path, event, moment)


def _keep(path: Path, session: Session) -> None:
    with suppress(KeyError, OSError):
        os.kill(session["keeper"], 0)
        return
    nowhere = subprocess.DEVNULL
    session["keeper"] = subprocess.Popen(
        [*python_module("app.cli.hooks.keeper"), path],
        cwd="/",
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
    ).pid


def _ask_keeper(path: Path, wanted: Literal["peek", "collect"]) -> None:
    with editing(path) as session:
        if not session["leases"]:
            return
        session["wanted"] = "collect" if session.get("wanted") == "collect" else wanted
    # SIGURG is ignored by a process that does not expect it, such as a keeper that is still starting.
    with suppress(ProcessLookupError):
        os.kill(session["keeper"], signal.SIGURG)
    deadline = time.monotonic() + (0 if session.get("unreachable") else PATIENCE)
    while time.monotonic() < deadline and "wanted" in private.read(path):
        time.sleep(0.005)


def _news_for_model(path: Path, event: Event, moment: Moment) -> str:
    lines: list[str] = []
    collect = False
    with editing(path) as session:
        subagent = event.get("agent_id")
        compacted = not subagent and session.pop("compacted", False)
        stopping = moment is Moment.STOPPING and not event.get("background_tasks")
        for token, lease in list(session["leases"].items()):
            if subagent not in (None, lease["subagent"]):
                continue
            lines += [f"Dibs, {lease['id']}: {item}" for item in lease["news"].values()]
            collect |= bool(lease["news"]) and not lease["lost"]
            lease["told"], lease["news"] = [*lease["told"], *lease["news"]], {}
            if lease["lost"]:
                del session["leases"][token]
            elif stopping and not (lease["reminded"] or lease["asking"]):
                lease["reminded"] = True
                lines.append(
                    f"{_holding(token, lease)} It has no receipt yet. Call complete_task if it is done, "
                    "request_input if you need a person, or release_task with a note. "
                    "If you stop now, the lease runs out."
                )
            elif compacted and not stopping:
                lines.append(f"{_holding(token, lease)} `fetch` shows the task and its answers again.")
        if stopping:
            session["activity"] = "working" if lines else "idle"
            session["activeAt"], session["compacted"] = time.time(), compacted
    if collect:
        _ask_keeper(path, "collect")
    return "\n".join(lines)


def _holding(token: str, lease: Lease) -> str:
    title = f" {json.dumps(lease['title'], ensure_ascii=False)}" if lease["title"] else ""
    return f"Dibs: you hold {lease['id']}{title} (leaseToken {token})."


def _output(client: str, event: Event, moment: Moment, text: str) -> Event:
    if client == "cursor" and moment is Moment.PROMPTED:
        return {"continue": True}
    if not text:
        return {}
    if client == "cursor":
        return {"followup_message" if moment is Moment.STOPPING else "additional_context": text}
    if moment is Moment.STOPPING:
        return {"decision": "block", "reason": text}
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], "additionalContext": text}}
