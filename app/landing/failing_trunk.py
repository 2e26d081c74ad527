"""A trunk that fails its check by itself. That is one Inbox item, and no task's fault."""

from app.core.actors import Scope
from app.core.catalogue import operation
from app.core.replies import Reply
from app.db.transactions import Change
from app.landing.leases import lander_of
from app.landing.rules.failing_trunks import record_failing, record_mended
from app.landing.rules.trunks import trunk_of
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
    if check := args.failed_check:
        record_failing(c, trunk, str(runner.trunk), args.commit, f"$ {check.command}\n{check.output}")
    elif trunk.failing_commit:
        record_mended(c, trunk)
    return {"trunkFails": bool(trunk.failing_commit)}
