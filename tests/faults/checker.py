"""Holding three accounts against each other and against the promises: the callers', history's and the tables'."""

from bisect import bisect_right
from collections import Counter, defaultdict
from datetime import datetime
from hashlib import md5
from itertools import pairwise
from math import inf
from typing import NamedTuple

from tests.faults.calls import next_mark
from tests.faults.cluster import QUESTION_HOLD
from tests.faults.replay import PERSON, VERDICTS, Replay
from tests.faults.schedules import Schedules

# Where each kind of event shows the mark of the call that caused it.
_MARKED = dict.fromkeys([*VERDICTS, "progress", "released"], "note") | {
    "created": "title",
    "commented": "body",
    "file_attached": "name",
    "asked": "question",
    "answered": "answer",
    "completed": "outcome",
    "force_released": "reason",
}
_ROUNDING = 0.001  # Replies give times to the millisecond.


class Violation(NamedTuple):
    promise: int
    what: str
    evidence: object

    def __str__(self):
        return f"Promise {self.promise}: {self.what}: {self.evidence}"


class Checker:
    def __init__(self, calls, record, cap):
        self.violations = []
        self._parts = [call.parts() for call in calls]
        self._calls, self._record = [part for parts in self._parts for part in parts], record
        self._runs = {run.id: run for run in record.runs}
        self._replay = Replay(cap, self._broken)
        self._events_of = defaultdict(list)
        self._times = [event.at for event in record.events]

    def check(self):
        self._history()
        under_lease = defaultdict(list)
        for call in self._calls:
            self._outcome(call)
            self._retries(call)
            self._permission(call)
            if call.run:
                under_lease[call.run].append(call)
        for call in self._calls:
            if call.operation == "start_task":
                self._start(call, under_lease)
        for first, second in (parts for parts in self._parts if len(parts) == 2):
            if first.operation == "create_task" and len(self._events_of[first.mark]) != len(
                self._events_of[second.mark]
            ):
                self._broken(5, "a start by title made its task without claiming it", second)
        self._tables()
        self._files()
        return self.violations

    def check_at_rest(self, announced):
        """For when every deadline has passed and the workers are idle."""
        for name, task in self._replay.tasks.items():
            if task.run or task.approved:
                self._broken(3, "a deadline was never applied", name)
            elif task.state == "verifying":
                self._broken(5, "a task's checks were lost", name)
            elif task.state in ("doing", "waiting", "review") and not task.items:
                self._broken(3, f"a task in {task.state} waits for nothing", name)
        for item in self._record.open_items:
            if item.id not in announced:
                self._broken(5, "nobody was told of an item", item)

    def _broken(self, promise, what, evidence):
        self.violations.append(Violation(promise, what, evidence))

    def _history(self):
        events = self._record.events
        for before, event in pairwise(events):
            if event.seq != before.seq + 1 or event.at < before.at:
                self._broken(7, "history has a gap, or runs backwards", event)
        by_mark = {call.mark: call for call in self._calls if call.mark}
        schedules, mark = Schedules(self._replay.tasks, self._broken), None
        for event in filter(lambda event: event.task, events):
            mark = _mark(event, self._runs, mark)
            call = by_mark.get(mark)
            if mark and not (call and call.who == event.actor):
                self._broken(7, "an event's actor made no such call", event)
            self._events_of[mark].append(event)
            schedules.apply(event, call)
            self._replay.apply(event, call)
        schedules.require_due_copies()

    def _outcome(self, call):
        """Granted means once, refused means never, and unknown means either."""
        if not call.mark:
            return
        events, granted = self._events_of[call.mark], call.granted
        if len(events) > 1:
            self._broken(5, "a call took effect twice", call)
        elif granted and not events:
            self._broken(5, "an acknowledged write was lost", call)
        # A question that waits is filed first, and its lease may be lost during the wait.
        elif events and not granted and not call.unknown and not call.args.get("waitSeconds"):
            self._broken(2 if call.run else 5, "a refused call took effect", call)
        elif events and not call.attempts[0].sent <= events[0].at <= (granted.ended if granted else inf):
            self._broken(7, "an event lies outside the time of its call", call)

    def _retries(self, call):
        first = call.granted
        if not (first and len(call.attempts) > 1 and (call.mark or "idempotencyKey" in call.args)):
            return
        if call.operation == "request_input":
            return  # Repeating it polls.
        later = [attempt.reply for attempt in call.attempts if attempt.sent > first.sent and attempt.reply]
        if call.operation == "start_task" and call.args.get("next"):
            # This reply is not stored, since it has a lease token. A repeat finds the same run, unless that has ended.
            is_same = all(each.get("runId") == first.reply["runId"] for each in later if each["ok"])
        else:
            is_same = all(reply == first.reply for reply in later)
        if not is_same:
            self._broken(5, "a retry did not return the first result", call)

    def _permission(self, call):
        if call.granted and call.who in ("Reader", "Outsider"):
            self._broken(8, "a call from outside its scope or workspace was granted", call)
        elif call.granted and call.operation == "resolve_item" and call.who != PERSON:
            self._broken(6, "an agent settled an item", call)

    def _start(self, call, under_lease):
        for attempt in call.attempts:
            if attempt.reply and attempt.reply.get("code") == "already_claimed":
                deadline = _seconds(attempt.reply["expiresAt"])
                if self._was_past(deadline, deadline + _ROUNDING, attempt):
                    self._broken(3, "a lease that had run out kept another from starting", call)
        if not (granted := call.granted):
            return
        reply = granted.reply
        event = self._replay.started.get(reply["runId"])
        told = (reply["task"], reply["fencingToken"], reply.get("briefing"))
        if not event or told != (event.task, event.data["fencingToken"], event.data.get("step")):
            self._broken(7, "history differs from what the holder was told", call)
        self._lease(reply["runId"], call, under_lease[reply["runId"]])

    def _lease(self, run, start, calls):
        """The run's deadline lies between what its holder was `promised` and the `latest` it could have become."""
        ttl = start.args.get("ttlSeconds") or self._runs[run].ttl_seconds
        ending = self._replay.endings.get(run)
        promised, latest = _seconds(start.granted.reply["expiresAt"]), start.granted.ended + ttl
        for call in calls:
            granted = call.granted
            latest = inf if call.unknown else latest
            if not granted:
                continue
            if ending and call.attempts[0].sent > self._committed_by(ending):
                self._broken(2, "a call under an ended run was granted", call)
            if self._was_past(promised, latest, call.attempts[0]):
                self._broken(3, "a call under a lease that had run out was granted", call)
            held = max(ttl, QUESTION_HOLD) if call.operation == "request_input" else ttl
            latest = max(latest, call.attempts[-1].ended + held)
            if "expiresAt" in granted.reply:
                promised = max(promised, _seconds(granted.reply["expiresAt"]))
            if not self._record.was_serving(start.attempts[0].sent, granted.ended):
                latest = inf  # An outage may have extended it.
        if ending and ending.type == "expired" and ending.at < promised:
            self._broken(5, "a lease expired before the time that its holder was given", ending)

    def _was_past(self, earliest, latest, attempt):
        """Whether a deadline between these times had passed, with no outage to extend it."""
        return latest < attempt.sent and self._record.was_serving(earliest, attempt.ended)

    def _committed_by(self, event):
        """An event bears the time at which its change took the lock, so the next change's time follows its commit."""
        after = bisect_right(self._times, event.at)
        return self._times[after] if after < len(self._times) else inf

    def _tables(self):
        """History alone must give back what the tables hold."""
        record, replayed = self._record, self._replay.tasks
        items = Counter(item.task for item in record.open_items)
        found = {task.id: (task.state, task.scope, task.run_id, items[task.id]) for task in record.tasks}
        expected = {name: (task.state, task.scope, task.run, len(task.items)) for name, task in replayed.items()}
        for name in found.keys() | expected.keys():
            if found.get(name) != expected.get(name):
                self._broken(7, f"history gives {expected.get(name)}, and the tables {found.get(name)}", name)
        if odd := {run.id for run in record.runs} ^ self._replay.started.keys():
            self._broken(7, "runs and their events differ", odd)
        said = {event.data["body"] for event in record.events if event.type == "commented"}
        if odd := said ^ {comment.body for comment in record.comments}:
            self._broken(7, "comments and their events differ", odd)

    def _files(self):
        sent = {call.mark: call.args["text"] for call in self._calls if call.operation == "attach_file"}
        attached = [event.data["name"] for event in self._record.events if event.type == "file_attached"]
        if sorted(attached) != sorted(file.name for file in self._record.files):
            self._broken(7, "files and their events differ", set(attached) ^ {file.name for file in self._record.files})
        for file in self._record.files:
            if file.md5 != md5(sent.get(file.name, "").encode()).hexdigest():
                self._broken(5, "a file does not hold what was sent", file)


def _mark(event, runs, mark_before):
    if event.type == "started":
        run = runs.get(event.data["runId"])
        return run and (run.execution_id or next_mark(mark_before))
    if "copyOf" in event.data:
        return None
    if event.type == "updated":
        return event.data["changes"]["scope"]["to"]
    return event.data.get(_MARKED.get(event.type))


def _seconds(moment):
    return datetime.fromisoformat(moment).timestamp()
