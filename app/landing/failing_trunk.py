"""A trunk that fails its check by itself. That is one Inbox item, and no task's fault."""

from app.core.actors import Scope
from app.core.catalogue import operation
from app.core.replies import Reply
from app.db.tables.landing import Trunk
from app.db.tables.patches import Patch, Runner
from app.db.transactions import Change
from app.inbox.rules.alerts import raise_alert, withdraw_alert
from app.landing.leases import lander_of
from app.landing.rules.line import TRUNK_FAILS, line_of, stall_deadline
from app.landing.rules.trunks import alert_key, trunk_of
from app.patches.submitting import CheckResult, Commit
from app.runners.keys import AsRunner


class ReportTrunk(AsRunner):
    commit: Commit
    failed_check: CheckResult | None = None
    """Leave it out if the check passed."""


@operation(Scope.WRITE, "POST /landings/trunk", tool=False)
def report_trunk(c: Change, args: ReportTrunk) -> Reply:
    """A runner says whether its trunk passes the check with no patch merged in."""
    runner = lander_of(c, args.runner_key)
    trunk = trunk_of(c, runner)
    if args.failed_check:
        _fails(c, runner, trunk, args.commit, args.failed_check)
    elif trunk.failing_commit:
        _is_mended(c, runner, trunk)
    return {"trunkFails": bool(trunk.failing_commit)}


def _fails(c: Change, runner: Runner, trunk: Trunk, commit: str, check: CheckResult) -> None:
    message = (
        f"The check fails on {runner.trunk} at commit {commit[:12]}, with no patch merged in. Nothing lands until a "
        "commit or a patch mends it, and no task is blamed meanwhile. Dismissing this runs the check once more."
    )
    title, detail = f"{runner.trunk} fails its check", f"$ {check.command}\n{check.output}"
    raise_alert(c, key=alert_key(trunk.key), title=title, message=message, detail=detail)
    c.update(Trunk, trunk, failing_commit=commit)


def _is_mended(c: Change, runner: Runner, trunk: Trunk) -> None:
    withdraw_alert(c, alert_key(trunk.key))
    c.update(Trunk, trunk, failing_commit=None, checked_again=False)
    for waiting in line_of(c, runner):
        if waiting.patch.waits_for == TRUNK_FAILS:
            c.update(Patch, waiting.patch, waits_for=None, stalls_at=stall_deadline(c))
    c.wake(trunk.key)
