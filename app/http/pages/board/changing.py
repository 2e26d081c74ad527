"""The one way in which pages move, archive, trash and bulk-edit tasks.

A change with consequences is first put to the person, naming each task. Their yes comes back as `override`, which holds
a fingerprint of each thing that they were told, so it covers nothing that has come up since. The rest can be undone.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from flask import flash, request

from app.core.actors import Scope
from app.core.ids import hashed, task_id
from app.core.refusals import Code, Refusal
from app.core.replies import clip
from app.db.enums import ColumnKind, State
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.http.pages.board.undo import Undoable, undo_button
from app.http.pages.outcomes import Button, offer
from app.http.pages.saving import save
from app.http.pages.shell import page_reading
from app.http.pages.widgets import plural
from app.tasks.consequences import Consequence, Intent, consequences, subtasks_in_backlog
from app.tasks.rules.loading import TASK, load_task
from app.tasks.rules.references import find_column
from app.tasks.undo import Snapshot

_THESE = f"{TASK} WHERE t.workspace_id = %(ws)s AND t.number = ANY(%(numbers)s::int[])"
_LONGEST_TITLE = 80
_REFUSALS_TOLD = 3
_MOST_SUBTASKS = 200


@dataclass(frozen=True, slots=True)
class Step:
    """One operation on one task."""

    number: int
    operation: str
    intent: Intent
    arguments: Callable[[Change, Task], Mapping[str, object]] = lambda c, task: {}


@dataclass(slots=True)
class Outcome:
    changed: list[int] = field(default_factory=list)
    undoable: dict[int, Undoable] = field(default_factory=dict)
    is_final: bool = False

    @property
    def tasks(self) -> str:
        """Such as "T-4", or "3 tasks"."""
        return task_id(self.changed[0]) if len(self.changed) == 1 else plural(len(self.changed), "task")

    def tell(self, text: str, *buttons: Button) -> None:
        if self.undoable and not self.is_final:
            buttons = (*buttons, undo_button(list(self.undoable.values())))
        if buttons:
            offer(text, *buttons)
        else:
            flash(text, "success")


def carry_out(steps: Sequence[Step]) -> Outcome:
    with page_reading() as r:
        r.actor.require(Scope.WRITE, steps[0].operation)
        steps = [*steps, *_subtasks_that_follow(r, steps)]
        _ask_first(r, steps)
    outcome = Outcome()

    def take_steps(number: int) -> None:
        for step in steps:
            if step.number == number:
                _take(step, outcome)

    outcome.changed = each_unless_refused(list(dict.fromkeys(step.number for step in steps)), take_steps)
    return outcome


def each_unless_refused(numbers: list[int], act: Callable[[int], object]) -> list[int]:
    """One refusal does not stop the rest. If all are refused, the form keeps what it holds and shows the first."""
    refused: dict[int, Refusal] = {}
    for number in numbers:
        try:
            act(number)
        except Refusal as refusal:
            if refusal.code in (Code.UNAUTHORIZED, Code.FORBIDDEN):
                raise
            refused[number] = refusal
    if len(refused) == len(numbers):
        raise refused[numbers[0]]
    if refused:
        reasons = " ".join(refusal.message for refusal in list(refused.values())[:_REFUSALS_TOLD])
        flash(f"Left {', '.join(map(task_id, refused))} alone. {reasons}", "error")
    return [number for number in numbers if number not in refused]


def _take(step: Step, outcome: Outcome) -> None:
    before: Snapshot | None = None
    foreseen: list[Consequence] = []

    def arguments(c: Change) -> Mapping[str, object]:
        nonlocal before, foreseen
        task = load_task(c, step.number)
        before, foreseen = Snapshot.model_validate(task), consequences(c, task, step.intent)
        if not all(_is_confirmed(task, each) for each in foreseen):
            raise Refusal(Code.VERSION_CONFLICT, f"{task_id(task.number)} changed just now.", "Look, then try again.")
        return {**step.arguments(c, task), "override": bool(foreseen)}

    reply = save(step.operation, arguments, id=task_id(step.number))
    outcome.is_final |= not all(each.can_be_undone for each in foreseen)
    if before:  # A form that is sent again changes nothing.
        earlier = outcome.undoable.get(step.number)
        version = reply.get("task", {}).get("version")
        outcome.undoable[step.number] = Undoable(step.number, earlier.was if earlier else before, version)


def _subtasks_that_follow(r: Reading, steps: Sequence[Step]) -> list[Step]:
    """A parent that goes from Backlog to Todo takes its subtasks along."""
    column_id = steps[0].intent.column_id
    if not column_id or find_column(r, column_id)["kind"] != ColumnKind.TODO:
        return []
    tasks = _tasks(r, steps)
    parents = [task.number for task in tasks.values() if task.state == State.BACKLOG and task.open_subtasks]
    numbers = [number for number in subtasks_in_backlog(r, parents) if number not in tasks][:_MOST_SUBTASKS]
    return [Step(number, "move_task", Intent(column_id), lambda c, task: {"columnId": column_id}) for number in numbers]


def _ask_first(r: Reading, steps: Sequence[Step]) -> None:
    tasks = _tasks(r, steps)
    foreseen = [
        (task, each)
        for step in steps
        if (task := tasks.get(step.number))
        for each in consequences(r, task, step.intent)
    ]
    if all(_is_confirmed(task, each) for task, each in foreseen):
        return
    titles: defaultdict[str, dict[str, str]] = defaultdict(dict)
    # Consequences that cannot be undone come first.
    for task, each in sorted(foreseen, key=lambda pair: pair[1].can_be_undone):
        titles[each.text][task_id(task.number)] = clip(task.title, _LONGEST_TITLE)
    # The lines are for a browser without JavaScript, and the lists for static/js/forms/questions.js.
    lines, lists = [], []
    for text, named in titles.items():
        lines.append(f"{text}: " + ", ".join(f"{id} “{title}”" for id, title in named.items()))
        lists.append({"text": text, "tasks": [{"id": id, "title": title} for id, title in named.items()]})
    confirmation = ".".join(_fingerprint(task, each) for task, each in foreseen)
    question = "\n".join(["Go ahead with this change?", "", *lines])
    hint = "Nothing has changed yet."
    raise Refusal(Code.VERSION_CONFLICT, question, hint, confirmation=confirmation, consequences=lists)


def _tasks(r: Reading, steps: Sequence[Step]) -> dict[int, Task]:
    return {task.number: task for task in r.all(Task, _THESE, numbers=[step.number for step in steps])}


def _is_confirmed(task: Task, consequence: Consequence) -> bool:
    return _fingerprint(task, consequence) in request.form.get("override", "").split(".")


def _fingerprint(task: Task, consequence: Consequence) -> str:
    return hashed(f"{task.number} {consequence.text} {consequence.of}").hex()[:8]
