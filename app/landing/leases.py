"""A landing, from taking a trunk's lease to being allowed to move the trunk."""

from typing import Annotated

from pydantic import Field

from app.core.actors import Scope
from app.core.arguments import Name, WaitSeconds
from app.core.catalogue import NotYet, operation
from app.core.ids import new_id, task_id
from app.core.refusals import invalid
from app.core.replies import Reply, clip, lean
from app.db.enums import LandMode
from app.db.events import EventType
from app.db.tables.landing import Trunk
from app.db.tables.patches import Patch, Runner
from app.db.transactions import Change, Reading
from app.landing.rules.failing_trunks import alert_about
from app.landing.rules.line import TRUNK_FAILS, Waiting, line_of
from app.landing.rules.trunks import find_trunk, landing_lost, leased_trunk, trunk_key, trunk_of
from app.patches.submitting import Commit
from app.runners.keys import AsRunner, runner_of
from app.runners.rules.pauses import pause_on

BATCH = 50

Seconds = Annotated[int, Field(ge=1, le=3600)]


class WatchLine(AsRunner):
    wait_seconds: WaitSeconds = 0
    """Wait for a patch that has not been tried, on a trunk that no landing holds."""


@operation(Scope.WRITE, "POST /landings/watch", tool=False)
def watch_line(c: Change, args: WatchLine) -> Reply | NotYet:
    """Count the patches that wait for this runner's trunk. It changes nothing."""
    runner = lander_of(c, args.runner_key)
    line, trunk = line_of(c, runner), find_trunk(c, trunk_key(runner))
    reply = {
        "waiting": len(line),
        "waitingForTrunk": sum(each.patch.waits_for == TRUNK_FAILS for each in line),
        "trunkFails": bool(trunk and trunk.failing_commit),
    }
    is_free = not (trunk and trunk.landing_id)
    if is_free and any(each.patch.waits_for is None for each in line):
        return reply
    return NotYet(reply, urgent=(trunk_key(runner),))


class StartLanding(AsRunner):
    ttl_seconds: Seconds = 30


@operation(Scope.WRITE, "POST /landings", tool=False)
def start_landing(c: Change, args: StartLanding) -> Reply:
    """Take the lease on this runner's trunk, with the patches that wait for it. No `landingId` means not now."""
    runner = lander_of(c, args.runner_key)
    trunk = trunk_of(c, runner)
    if trunk.landing_id and trunk.runner_id != runner.id:  # A runner's own lease is replaced: its reply was lost.
        return {"heldBy": trunk.holder}
    # Patches that cannot land yet must not keep those behind them out of the batch.
    line = line_of(c, runner)
    chosen = {each.patch.run_id for each in sorted(line, key=lambda each: bool(each.patch.waits_for))[:BATCH]}
    batch = [each for each in line if each.patch.run_id in chosen]
    if not (batch or trunk.failing_commit) or pause_on(c, runner_id=runner.id):
        return {}
    c.update(
        Trunk,
        trunk,
        fencing=trunk.fencing + 1,
        landing_id=new_id("l"),
        runner_id=runner.id,
        holder=f"{runner.name} on {runner.machine}",
        expires_at=c.due_at(c.after(args.ttl_seconds)),
        run_ids=[each.patch.run_id for each in batch],
    )
    # Retrying patches that still wait records no event, just as a renewal records none.
    if any(each.patch.waits_for is None for each in batch):
        c.event(EventType.LANDING_STARTED, landingId=trunk.landing_id, trunk=runner.trunk, patches=len(batch))
    return lean(
        landingId=trunk.landing_id,
        fencingToken=trunk.fencing,
        failingCommit=trunk.failing_commit,
        checkAgain=_is_to_check_again(c, trunk) or None,
    ) | {"patches": [_show(each) for each in batch]}


def _is_to_check_again(c: Change, trunk: Trunk) -> bool:
    """Once, after a person has dismissed the alert: the check may have failed by chance, or for want of a service."""
    alert = alert_about(c, trunk) if trunk.failing_commit and not trunk.checked_again else None
    if is_dismissed := bool(alert and alert.settled_at):
        c.update(Trunk, trunk, checked_again=True)
    return is_dismissed


def lander_of(r: Reading, key: str) -> Runner:
    runner = runner_of(r, key)
    if runner.land == LandMode.OFF:
        raise invalid("runnerKey", "This runner does not land patches.", "Register one with land and trunk.")
    return runner


def _show(waiting: Waiting) -> Reply:
    patch = waiting.patch
    return lean(
        id=task_id(patch.task),
        title=clip(waiting.title, 200),
        runId=patch.run_id,
        branch=patch.branch,
        head=patch.head,
        builtOn=patch.built_on,
        acceptedByPerson=patch.accepted_by_person,
    )


class UnderLanding(AsRunner):
    landing_id: Name


class RenewLanding(UnderLanding):
    ttl_seconds: Seconds = 30


@operation(Scope.WRITE, "POST /landings/renew", tool=False)
def renew_landing(c: Change, args: RenewLanding) -> Reply:
    """Keep the lease. `withdrawn` lists the runs whose patches must no longer land."""
    runner = runner_of(c, args.runner_key)
    trunk = leased_trunk(c, runner, args.landing_id)
    c.update(Trunk, trunk, expires_at=c.due_at(c.after(args.ttl_seconds)))
    to_land = patches_of(c, runner, trunk)
    return lean(withdrawn=[run_id for run_id in trunk.run_ids if run_id not in to_land])


def patches_of(r: Reading, runner: Runner, trunk: Trunk) -> dict[str, Patch]:
    """Those that the landing was given and that still wait to land, by their runs."""
    return {each.patch.run_id: each.patch for each in line_of(r, runner) if each.patch.run_id in trunk.run_ids}


class ConfirmLanding(UnderLanding):
    commit: Commit
    """Where the trunk is to move."""
    heads: list[Commit] = Field(min_length=1, max_length=BATCH)
    """Of the patches that it has merged."""


@operation(Scope.WRITE, "POST /landings/confirm", tool=False)
def confirm_landing(c: Change, args: ConfirmLanding) -> Reply:
    """Ask just before moving the trunk. It is refused unless the lease is live and every head still stands accepted."""
    runner = runner_of(c, args.runner_key)
    for patch in _still_accepted(patches_of(c, runner, leased_trunk(c, runner, args.landing_id)), args.heads):
        c.update(Patch, patch, landing_commit=args.commit)
        c.event(EventType.LANDING_CONFIRMED, patch.task, landingId=args.landing_id, head=patch.head, commit=args.commit)
    return {"commit": args.commit}


def _still_accepted(to_land: dict[str, Patch], heads: list[str]) -> list[Patch]:
    if set(heads) - {patch.head for patch in to_land.values()}:
        raise landing_lost("withdrawn", "A patch of this landing no longer waits to land.")
    return [patch for patch in to_land.values() if patch.head in heads]
