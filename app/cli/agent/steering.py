"""Handing people's comments and answers to an agent between two of its steps."""

from collections.abc import Callable
from contextlib import suppress
from threading import Lock

from app.cli.failures import Json, Refused
from app.cli.hooks.replies import news_in
from app.cli.lease import renew
from app.cli.logs.sending import ENTRY_CHARACTERS
from app.cli.runner.context import Run
from app.cli.streams.events import Entry, Kind

# Claude Code and Codex cut what a hook says at about 10,000 bytes.
ROOM_BYTES = 8000
_TOO_LONG = "A long comment is waiting for you. Call report_progress now, and read it."


class Steering:
    def __init__(self, run: Run) -> None:
        self._run, self._lock = run, Lock()
        briefed = {} if "cut" in run.started else run.started.get("briefing", {})
        self._known = set(news_in({"answers": briefed.get("answers", [])}))
        self._unconfirmed: list[str] = []

    def deliver(self, hand_over: Callable[[str], bool]) -> bool:
        """Pass on whatever waits, if anything does. It counts as delivered only if `hand_over` says so."""
        with self._lock:  # Tool calls run in parallel, and only one of their hooks should deliver the text.
            reply = self._renew()
            if not reply.get("unreadAnswers"):  # Otherwise the server only repeats what the agent has had.
                reply.pop("answers", None)
            waiting = {key: text for key, text in news_in(reply).items() if key not in self._known}
            if not waiting:
                return False
            sent = _as_many_as_fit(waiting)
            lines = [f"Dibs, {self._run.task}: {text}" for text in sent.values() or [_TOO_LONG]]
            if not hand_over("\n".join(lines)):
                return True
            if not sent:  # The agent's own call will carry it whole, and count it.
                self._known.add(next(iter(waiting)))
            self._known.update(sent)
            self._unconfirmed += sent
            self._renew()
            self._log(reply, set(sent))
            return True

    def close(self) -> None:
        if self._unconfirmed:
            self._renew()

    def _renew(self) -> Json:
        with suppress(Refused):  # The heartbeat deals with a lost lease, and the next step asks again.
            reply = renew(self._run.runner.server.url, self._run.token, heard=self._unconfirmed)
            self._unconfirmed = []
            return reply
        return {}

    def _log(self, reply: Json, sent: set[str]) -> None:
        for each in (*reply.get("answers", []), *reply.get("comments", [])):
            if (key := each.get("questionId") or each["id"]) in sent:
                what, words = ("answer", each["answer"]) if "questionId" in each else ("comment", each.get("body", ""))
                headline = self._run.storable(f"Delivered: {each.get('by')}’s {what}")
                self._run.record(Entry(Kind.DELIVERED, headline, self._run.clean(words, ENTRY_CHARACTERS), key))


def _as_many_as_fit(waiting: dict[str, str]) -> dict[str, str]:
    fitting, room = {}, ROOM_BYTES
    for key, text in waiting.items():
        room -= len(text.encode()) + len("Dibs, T-000000: \n")
        if room < 0:
            break
        fitting[key] = text
    return fitting
