"""The patches that wait to land on each trunk, in the order of their acceptance."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from app.core.replies import Reply
from app.db.enums import LandMode, State
from app.db.events import EventType
from app.db.tables.patches import Patch, Runner
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.landing.rules.trunks import TRUNK_KEY, trunk_key
from app.runners.rules.pauses import pause_on, paused_runners
from app.runners.rules.presence import online_runners
from app.tasks.rules.writing import change_task

STALLS_AFTER = timedelta(minutes=30)
TRUNK_FAILS = "The trunk fails its check without this patch, and must be mended first."

# Each task `t` that is landing, with its patch `p`.
LANDING = """tasks t, LATERAL (
        SELECT * FROM patches WHERE task = t.number AND workspace_id = t.workspace_id ORDER BY fencing DESC LIMIT 1) p
    WHERE t.workspace_id = %(ws)s AND t.state = 'landing' AND t.trashed_at IS NULL AND t.archived_at IS NULL"""
_IN_ORDER = "ORDER BY p.accepted_at, p.task"
_LINE = f"SELECT p.*, t.title, t.project_id FROM {LANDING} AND {TRUNK_KEY} = %(key)s {_IN_ORDER}"
PLACES = f"""
    SELECT line.*, k.holder, coalesce(line.run_id = ANY(k.run_ids), false) AS is_being_tried FROM (
        SELECT p.task, t.project_id, p.run_id, p.trunk, p.waits_for, {TRUNK_KEY} AS key,
               row_number() OVER (PARTITION BY {TRUNK_KEY} {_IN_ORDER}) AS place,
               count(*) OVER (PARTITION BY {TRUNK_KEY}) AS waiting
        FROM {LANDING}) line
    LEFT JOIN trunks k ON k.workspace_id = %(ws)s AND k.key = line.key
    WHERE line.task = ANY(%(these)s::int[])"""


@dataclass(frozen=True, slots=True)
class Waiting:
    patch: Patch
    title: str
    project_id: str | None


@dataclass(frozen=True, slots=True)
class Place:
    """Where a landing task stands."""

    task: int
    project_id: str | None
    key: str
    trunk: str | None
    place: int
    waiting: int
    waits_for: str | None
    holder: str | None
    """The runner that has the trunk's lease."""
    is_being_tried: bool


def is_to_land(patch: Patch) -> bool:
    """A hook's patch has no `land`, and one that changes nothing counts as merged."""
    return patch.land != LandMode.OFF and patch.merged_at is None


def is_current(task: Task, patch: Patch) -> bool:
    """No run has started since the patch, and the task is on the board."""
    return task.fencing == patch.fencing and not (task.trashed_at or task.archived_at)


def join_line(c: Change, task: Task, patch: Patch) -> None:
    c.update(Patch, patch, accepted_at=c.now, stalls_at=stall_deadline(c), waits_for=None, landing_failure=None)
    change_task(c, task, state=State.LANDING)
    c.event(EventType.LANDING_QUEUED, task.number, runId=patch.run_id, head=patch.head, trunk=patch.trunk)
    c.wake(trunk_key(patch))


def stall_deadline(c: Change, since: datetime | None = None) -> datetime:
    return c.due_at((since or c.now) + STALLS_AFTER)


def line_of(r: Reading, runner: Runner) -> list[Waiting]:
    """What this runner may land now."""
    line = r.all(Waiting, _LINE, key=trunk_key(runner)) if runner.land != LandMode.OFF else []
    return [each for each in line if not pause_on(r, project_id=each.project_id, runner_id=runner.id)]


def is_paused(r: Reading, place: Place) -> bool:
    """Its workspace or project is paused, or every runner that could land it is."""
    if pause_on(r, project_id=place.project_id):
        return True
    paused = set(paused_runners(r))
    online = online_runners(r) if paused else []
    landers = {runner.id for runner in online if trunk_key(runner) == place.key}
    return bool(landers) and landers <= paused


def place_of(r: Reading, task: int) -> Place | None:
    return r.one(Place, PLACES, these=[task])


def what_it_waits_for(r: Reading, place: Place) -> str:
    if is_paused(r, place):
        return "Landing is paused."
    if place.waits_for:
        return place.waits_for
    if place.is_being_tried and not place.key.startswith(LandMode.PULL_REQUEST):
        return f"{place.holder} is merging and checking it."
    return "It waits for the landing ahead." if place.holder else "It waits for dibs run or dibs land."


def describe_place(r: Reading, place: Place) -> Reply:
    return {"place": place.place, "waiting": place.waiting, "waitsFor": what_it_waits_for(r, place)}
