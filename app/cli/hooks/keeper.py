"""The process that renews one session's leases while its agent works, and releases them when it is gone."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

import psutil

from app.cli.agent.hook import ADDRESS_VARIABLE
from app.cli.failures import Exit, Json, Refused
from app.cli.hooks.fence import move_fence, unfence
from app.cli.hooks.replies import news_in
from app.cli.hooks.session import Lease, Session, editing
from app.cli.lease import GIVEN_UP, release, renew, seconds_until_renewal
from app.cli.processes.stopping import is_alive

# Not every client reports an interruption, so a long silence also counts as having stopped.
LONGEST_THOUGHT = 5 * 60
LONGEST_COMMAND = 2 * 60 * 60
LOOK_EVERY = 1.0


def is_working(session: Session, lease: Lease, client: psutil.Process) -> bool:
    silence = time.time() - session["activeAt"]
    if session["activity"] == "working" and silence < LONGEST_THOUGHT:
        return True
    if session["activity"] == "idle" or silence > LONGEST_COMMAND:
        return False
    for child in client.children(recursive=True):
        with suppress(psutil.Error):
            # Start times are only good to a second.
            if child.pid != os.getpid() and child.create_time() > lease["takenAt"] - 1:
                return True
    return False


class Keeper:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.due: dict[str, float] = {}
        self.pause = LOOK_EVERY
        self.wakes: SimpleQueue[int] = SimpleQueue()
        signal.signal(signal.SIGURG, lambda number, _: self.wakes.put(number))

    def run(self) -> None:
        with suppress(psutil.NoSuchProcess):
            session = self._session()
            client = psutil.Process(session.get("client"))
            while session and session["activity"] != "closed" and is_alive(client):
                self._renew_what_is_due(session, client)
                with suppress(Empty):
                    self.wakes.get(timeout=min(self.pause, LOOK_EVERY))
                session = self._session()
        self._release()

    def _session(self) -> Session:
        with editing(self.path) as session:
            return session if session.get("keeper") == os.getpid() else {}

    def _renew_what_is_due(self, session: Session, client: psutil.Process) -> None:
        wanted = session.get("wanted")
        for token, lease in session["leases"].items():
            due = time.monotonic() >= self.due.get(token, 0)
            if not lease["lost"] and (wanted or (due and is_working(session, lease, client))):
                self._renew(token, lease)
                self.due[token] = time.monotonic() + self.pause
        with editing(self.path) as session:
            if wanted and session.get("wanted") == wanted:
                del session["wanted"]

    def _renew(self, token: str, lease: Lease) -> None:
        failure = None
        try:
            reply = renew(lease["url"], token, heard=lease["told"][-200:])
            self.pause = seconds_until_renewal(reply)
        except Refused as refusal:
            reply, failure = refusal.reply, refusal.kind
        move_fence(Path(lease["folder"]), token, reply)
        with editing(self.path) as session:
            session["unreachable"] = failure is Exit.UNREACHABLE
            if token not in session["leases"]:
                return
            if failure is Exit.NOT_ALLOWED:
                del session["leases"][token]
            elif reply.get("reason") in GIVEN_UP:
                # The hook for the call that ended it may be yet to run, and needs the lease to send its patch.
                session["leases"][token] |= {"lost": True, "news": {}}
            elif failure in (None, Exit.LEASE_LOST):
                _store_news(session["leases"][token], reply)

    def _release(self) -> None:
        if not (session := self._session()):
            return
        for token, lease in session["leases"].items():
            if not (lease["borrowed"] or lease["lost"]):
                with suppress(Refused):
                    release(lease["url"], token, "The agent's client closed before it handed in a receipt.")
                    unfence(Path(lease["folder"]), token)
        with editing(self.path) as session:
            session["leases"].clear()


def _store_news(lease: Lease, reply: Json) -> None:
    if reply["ok"]:
        if not (lease["borrowed"] and ADDRESS_VARIABLE in os.environ):  # Then the runner's own hook passes it on.
            lease["news"] |= {key: text for key, text in news_in(reply).items() if key not in lease["told"]}
        lease["asking"] = bool(reply.get("openQuestions"))
    else:
        lease["lost"] = True
        advice = "Do no more on it, and push nothing for it, unless start_task gives it to you again."
        lease["news"] = {"lost": f"The lease is lost. {reply['message']} {advice}"}


def _delete_abandoned_sessions(folder: Path) -> None:
    """A machine that was switched off leaves files that no keeper will come back for."""
    for path in folder.glob("*.json"):
        with editing(path) as session:
            if session["leases"] and not any(map(psutil.pid_exists, (session["client"], session["keeper"]))):
                session["leases"].clear()


if __name__ == "__main__":
    Keeper(Path(sys.argv[1])).run()
    _delete_abandoned_sessions(Path(sys.argv[1]).parent)
