"""Where accepted work goes: into the line for the trunk, on to its approved step, or to Done."""

from collections.abc import Callable

from app.core.replies import lean
from app.db.enums import FollowUp, State
from app.db.tables.base import Json
from app.db.tables.patches import Patch
from app.db.tables.runs import Run
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.inbox.approvals import approval
from app.landing.rules.line import is_to_land, join_line
from app.patches.rules.reading import latest_patch
from app.tasks.rules.writing import change_task

_LAST_BY_A_RUNNER = """SELECT * FROM patches WHERE task = %(task)s AND workspace_id = %(ws)s AND runner IS NOT NULL
                       ORDER BY fencing DESC LIMIT 1"""
_LAST_ACCEPTED = """SELECT * FROM patches WHERE task = %(task)s AND workspace_id = %(ws)s AND accepted_by_person
                    ORDER BY fencing DESC LIMIT 1"""


def accept_without_review(c: Change, task: Task, run: Run) -> None:
    """A plain run has no runner, and costs no query here."""
    patch = _patch_to_land(c, task, run.id) if run.runner_id or run.checks else None
    if patch:
        join_line(c, task, patch)
    else:
        change_task(c, task, state=State.DONE)


def accept_after_review(c: Change, task: Task, run: Run, step: str | None, note: str | None) -> None:
    """`step` is a next step that the person approved too, and `note` is then for the run that takes it."""
    approved = _approved_step(c, task, step, note) if step else None
    change_task(c, task, rework_note=None)  # Acceptance clears the earlier rework notes.
    if patch := _patch_to_land(c, task, run.id):
        c.update(Patch, patch, accepted_by_person=True, approved_step=approved)
        join_line(c, task, patch)
    else:
        go_on_as_accepted(c, task, run, approved)


def _approved_step(r: Reading, task: Task, step: str, note: str | None) -> Json:
    """A step is approved again when its code comes back for review. No run has had the first approval's note yet."""
    patch = r.one(Patch, _LAST_ACCEPTED, task=task.number)
    earlier = patch.approved_step if patch and patch.approved_step and patch.approved_step["step"] == step else {}
    notes = dict.fromkeys(filter(None, (earlier.get("note"), note)))
    return earlier | lean(step=step, note="\n\n".join(notes))


def go_on_as_accepted(c: Change, task: Task, run: Run, approved: Json | None) -> None:
    """Call once the task has no code left to land."""
    if approved is None:
        change_task(c, task, state=State.DONE)
        return
    c.update(Run, run, next_step_approved=True)
    change_task(c, task, rework_note=approved.get("note"))
    change_task(c, task, **(approval(c, approved["step"], run.actor_id) | {"state": State.TODO}))
    c.wake(run.actor_id or run.id)


def return_for_patch(c: Change, task: Task, run: Run, note: str | None) -> None:
    """The work is accepted, but its runner was lost before it said which commit that is."""
    change_task(c, task, state=State.TODO, follow_up=FollowUp.PATCH, follow_up_for=run.actor_id, rework_note=note)
    c.wake(run.actor_id or run.id)


def approved_step_of(r: Reading, task: Task) -> str | None:
    """Whether the step is ready to be taken, or waits for the task's code to land."""
    patch = latest_patch(r, task.number) if task.state == State.LANDING else None
    return patch.approved_step["step"] if patch and patch.approved_step else task.approved_step


def has_code_to_land(r: Reading, task: Task) -> bool:
    """Whether the last patch that a runner sent for it was meant for the trunk, and is not there."""
    patch = ask_for_runners_patch(r, task)() if task.fencing else None
    return bool(patch and is_to_land(patch))


def ask_for_runners_patch(r: Reading, task: Task) -> Callable[[], Patch | None]:
    """The last patch that a runner sent for the task. It shares the next read's round trip."""
    found = r.ahead(Patch, _LAST_BY_A_RUNNER, task=task.number)
    return lambda: next(iter(found()), None)


def accepted_before(r: Reading, patch: Patch) -> Patch | None:
    """The earlier patch that a person accepted, if either is still to land and this one is not the same."""
    earlier = r.one(Patch, _LAST_ACCEPTED, task=patch.task) if patch.fencing > 1 else None
    if earlier is None or not (is_to_land(patch) or is_to_land(earlier)):
        return None
    is_same = (earlier.head, earlier.built_on) == (patch.head, patch.built_on)
    return None if is_same and not earlier.approved_step else earlier


def _patch_to_land(r: Reading, task: Task, run_id: str) -> Patch | None:
    patch = latest_patch(r, task.number)
    return patch if patch and patch.run_id == run_id and is_to_land(patch) else None
