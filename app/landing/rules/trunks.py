"""A trunk's lease, which lets one landing at a time move it."""

from app.core.refusals import Code, Refusal
from app.db.enums import LandMode
from app.db.events import EventType
from app.db.tables.landing import Trunk
from app.db.tables.patches import Patch, Runner
from app.db.transactions import Change, Reading

# `trunk_key` of the patch `p`, in SQL.
TRUNK_KEY = "concat_ws(' ', p.land, CASE WHEN p.land = 'local' THEN p.clone_id ELSE p.repo_key END, p.trunk)"
NEXT_EXPIRY = "SELECT min(expires_at) FROM trunks WHERE workspace_id = %(ws)s"

_TRUNKS = "SELECT * FROM trunks WHERE workspace_id = %(ws)s"


def trunk_key(of: Patch | Runner) -> str:
    """A runner lands the patches that have its key. Each clone has a local trunk of its own."""
    place = of.clone_id if of.land == LandMode.LOCAL else of.repo_key
    return " ".join(filter(None, (of.land, place, of.trunk)))


def find_trunk(r: Reading, key: str) -> Trunk | None:
    return r.one(Trunk, f"{_TRUNKS} AND key = %(key)s", key=key)


def trunk_of(c: Change, runner: Runner) -> Trunk:
    key = trunk_key(runner)
    return find_trunk(c, key) or c.insert(Trunk, workspace_id=c.workspace.id, key=key, run_ids=[])


def leased_trunk(c: Change, runner: Runner, landing_id: str) -> Trunk:
    """Every call of a landing is fenced here."""
    trunk = find_trunk(c, trunk_key(runner))
    if trunk is None or (trunk.landing_id, trunk.runner_id) != (landing_id, runner.id):
        raise landing_lost("lock_expired", "This landing's lease has ended.")
    return trunk


def landing_lost(reason: str, message: str) -> Refusal:
    return Refusal(Code.LEASE_LOST, message, "Leave the trunk where it is, and call start_landing.", reason=reason)


def end_lease(c: Change, trunk: Trunk) -> None:
    c.update(Trunk, trunk, landing_id=None, runner_id=None, holder=None, expires_at=None, run_ids=[])
    c.wake(trunk.key)


def expire_landings(c: Change, *, even_if_live: bool = False) -> None:
    """An outage does not extend these leases: the next landing reuses the checks that passed, and loses little."""
    for trunk in c.all(
        Trunk, f"{_TRUNKS} AND (expires_at <= %(now)s OR %(all)s AND expires_at IS NOT NULL)", all=even_if_live
    ):
        c.event(EventType.LANDING_EXPIRED, landingId=trunk.landing_id, holder=trunk.holder)
        end_lease(c, trunk)
