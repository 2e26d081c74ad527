"""Playing history back in its own order, to see whether each event could rightly follow those before it."""

from collections import defaultdict
from dataclasses import dataclass, field

PERSON = "Owner"
VERDICTS = {"answered", "accepted", "rework", "retried", "marked_done", "dropped", "snoozed"}
_UNDER_LEASE = {"progress", "asked", "completed", "released", "file_attached"}
_REVIEW = "review"  # A review's event does not name its item, and a task has one at most.


@dataclass
class Task:
    state: str = "todo"
    fencing: int = 0
    run: str | None = None
    scope: str | None = None
    approved: str | None = None
    proposed: str | None = None
    needs_review: bool = False
    items: set = field(default_factory=set)


class Replay:
    def __init__(self, cap, broken):
        self.tasks = defaultdict(Task)
        self.started = {}
        self.endings = {}
        """The event that ended each run."""
        self._cap, self._broken = cap, broken
        self._inbox = set()  # Without what is snoozed.
        self._reserved = set()

    def apply(self, event, call):
        """`call` is the one that caused the event, if it is known."""
        task, run = self.tasks[event.task], event.data.get("runId")
        if event.type in _UNDER_LEASE and run != task.run:
            self._broken(2, "a run that had ended wrote", event)
        if event.type in VERDICTS:
            self._verdict(event, task, call)
        match event.type:
            case "created":
                task.needs_review = bool(call and call.args.get("needsReview"))
            case "updated":
                task.scope = event.data["changes"]["scope"]["to"]
                if call and call.run != task.run:
                    self._broken(2, "an edit under an ended lease was kept", event)
            case "started":
                self._start(event, task)
            case "asked" | "stuck":
                self._open(event, task, event.data["itemId"])
                task.state, task.approved = "waiting", None
            case "completed" | "checked":
                if event.type == "completed":
                    task.proposed = call and call.args.get("nextStep")
                self._take_in_hand(event, task, event.data["state"])
            case "released" | "expired" | "force_released":
                self._end_run(event, task)
                task.state = "waiting" if task.items else "todo"
            case "moved" if event.data["from"] != event.data["to"]:
                self._take_in_hand(event, task, "todo")
            case "returned":
                self._inbox.add((event.task, _item(event, task)))

    def _start(self, event, task):
        step = event.data.get("step")
        if task.run:
            self._broken(1, f"a run started while {task.run} was live", event)
        elif task.state != "todo":
            self._broken(6, f"a run started on a task in {task.state}", event)
        if event.data["fencingToken"] != task.fencing + 1:
            self._broken(1, f"the fencing token did not follow {task.fencing}", event)
        if step != task.approved:
            self._broken(6, f"the step that a person approved was {task.approved}", event)
        if not step:
            taken = len(self._inbox) + task.needs_review * len(self._reserved)
            if taken >= self._cap:
                self._broken(4, f"work started with {taken} of {self._cap} places taken", event)
            if task.needs_review:
                self._reserved.add(event.task)
        self.started[event.data["runId"]] = event
        task.state, task.run, task.approved = "doing", event.data["runId"], None
        task.fencing, task.proposed = event.data["fencingToken"], step

    def _verdict(self, event, task, call):
        item = _item(event, task)
        if event.actor != PERSON:
            self._broken(6, "someone who is no person gave a verdict", event)
        if item not in task.items:
            self._broken(5, "an item that was not open was settled", event)
        self._inbox.discard((event.task, item))
        if event.type == "snoozed":
            return
        task.items.discard(item)
        if step := event.data.get("step"):
            if step != task.proposed or (call and step != call.saw):
                self._broken(6, "the approved step is not the one that was proposed and seen", event)
            task.approved = step
        if event.type == "dropped":
            self._take_in_hand(event, task, "dropped")
        elif event.type == "marked_done" or (event.type == "accepted" and not step):
            task.state = "done"
        else:
            task.state = "waiting" if task.items else "doing" if task.run else "todo"

    def _take_in_hand(self, event, task, state):
        """The task's run, items and approval all end."""
        reserved = event.task in self._reserved
        self._end_run(event, task)
        self._inbox -= {(event.task, item) for item in task.items}
        task.state, task.approved, task.items = state, None, set()
        if state == "review":
            self._open(event, task, _REVIEW)
        if state == "verifying" and reserved:
            self._reserved.add(event.task)

    def _end_run(self, event, task):
        if task.run:
            self.endings[task.run] = event
        task.run = None
        self._reserved.discard(event.task)

    def _open(self, event, task, item):
        task.items.add(item)
        self._inbox.add((event.task, item))


def _item(event, task):
    return _REVIEW if task.state == "review" else event.data["itemId"]
