"""A task that makes no progress in `landing` goes to a person."""

from app.claims.rules.runs import latest_run
from app.db import uptime
from app.db.tables.landing import Trunk
from app.db.tables.patches import Patch
from app.db.tables.runs import Item
from app.db.tables.tasks import Task
from app.db.transactions import Change, Reading
from app.inbox.rules.items import Stuck, open_stuck_item
from app.landing.rules.failing_trunks import alert_about, report_stalled_tasks
from app.landing.rules.line import LANDING, PLACES, TRUNK_FAILS, Place, is_paused, is_to_land, stall_deadline
from app.landing.rules.trunks import expire_landings, find_trunk
from app.patches.rules.reading import latest_patch
from app.tasks.rules.loading import load_task

NEXT_STALL = f"SELECT min(p.stalls_at) FROM {LANDING}"

_NO_LANDER = "No dibs run or dibs land with the same repository, trunk and land setting has taken it."


def open_stalled_items(c: Change) -> None:
    late = c.all(Patch, f"SELECT p.* FROM {LANDING} AND p.stalls_at <= %(now)s ORDER BY p.task")
    if not late:
        return
    places = {each.task: each for each in c.all(Place, PLACES, these=[patch.task for patch in late])}
    failing: dict[str, Trunk] = {}
    for patch in late:
        assert patch.stalls_at
        if (served := uptime.served_from(c, patch.stalls_at)) is None:
            continue
        if (patch.waits_for and patch.waits_for_github) or _is_excused(c, places[patch.task]):
            c.update(Patch, patch, stalls_at=stall_deadline(c))
        elif served > patch.stalls_at:  # Nothing could land while no server was serving.
            c.update(Patch, patch, stalls_at=stall_deadline(c, served))
        elif trunk := _failing_trunk(c, places[patch.task]):
            failing[trunk.key] = trunk
        else:
            task = load_task(c, patch.task)
            open_stuck_item(c, task, latest_run(c, task), Stuck.LANDING_STALLED, because=patch.waits_for or _NO_LANDER)
    for trunk in failing.values():
        report_stalled_tasks(c, trunk)


def _is_excused(c: Change, place: Place) -> bool:
    """A pause is no stall, and nor is a running check."""
    return is_paused(c, place) or (bool(place.holder) and not place.waits_for)


def _failing_trunk(r: Reading, place: Place) -> Trunk | None:
    """The trunk, if the patch waits for it to be mended and an item says so."""
    trunk = find_trunk(r, place.key) if place.waits_for == TRUNK_FAILS else None
    return trunk if trunk and alert_about(r, trunk) else None


def stalled_patch(r: Reading, task: Task, item: Item) -> Patch | None:
    """The patch that goes back in line when a person retries this item."""
    patch = latest_patch(r, task.number) if item.body.get("reason") == Stuck.LANDING_STALLED else None
    return patch if patch and is_to_land(patch) else None


def restart_stall_clocks(c: Change, project_id: str | None) -> None:
    """After a pause, each patch has its whole time again."""
    paused = f"SELECT p.* FROM {LANDING} AND (%(project)s::text IS NULL OR t.project_id = %(project)s)"
    for patch in c.all(Patch, paused, project=project_id):
        c.update(Patch, patch, stalls_at=stall_deadline(c))


def resume_after_restore(c: Change, first_task: int) -> None:
    """Since the backup, each patch may have landed (git will show that) and its step may have been taken."""
    if not first_task:
        expire_landings(c, even_if_live=True)
    for patch in c.all(Patch, f"SELECT p.* FROM {LANDING} AND t.number >= %(first)s", first=first_task):
        approved = patch.approved_step and patch.approved_step | {"restored": True}
        c.update(Patch, patch, stalls_at=stall_deadline(c), waits_for=None, approved_step=approved)
