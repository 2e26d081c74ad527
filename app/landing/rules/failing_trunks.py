"""The one Inbox item about a trunk that fails its check."""

from app.core.ids import task_id
from app.db.tables.landing import Trunk
from app.db.tables.patches import Patch
from app.db.tables.runs import Item
from app.db.transactions import Change, Reading
from app.inbox.rules.alerts import active_alert, raise_alert, withdraw_alert
from app.landing.rules.line import LANDING, TRUNK_FAILS, stall_deadline
from app.landing.rules.trunks import TRUNK_KEY

_WAITING_FOR_TRUNK = f"""SELECT p.* FROM {LANDING} AND {TRUNK_KEY} = %(key)s AND p.waits_for = %(reason)s
                         ORDER BY p.task"""


def alert_about(r: Reading, trunk: Trunk) -> Item | None:
    return active_alert(r, _alert_key(trunk))


def record_failing(c: Change, trunk: Trunk, branch: str, commit: str, output: str) -> None:
    message = (
        f"The check fails on {branch} at commit {commit[:12]}, with no patch merged in. Nothing lands until a "
        "commit or a patch mends it, and no task is blamed meanwhile. "
        "Dismissing this in the Inbox runs the check once more."
    )
    raise_alert(c, key=_alert_key(trunk), title=f"{branch} fails its check", message=message, detail=output)
    c.update(Trunk, trunk, failing_commit=commit)


def record_mended(c: Change, trunk: Trunk) -> None:
    withdraw_alert(c, _alert_key(trunk))
    c.update(Trunk, trunk, failing_commit=None, checked_again=False)
    for patch in _waiting_for(c, trunk):
        c.update(Patch, patch, waits_for=None, stalls_at=stall_deadline(c))
    c.wake(trunk.key)


def report_stalled_tasks(c: Change, trunk: Trunk) -> None:
    """Replace the item with one that also names the tasks that wait for the trunk.

    They stay in line, to land as soon as it is mended. An item for each would fill the Inbox, and then the task that
    mends the trunk could not start.
    """
    alert, waiting = alert_about(c, trunk), _waiting_for(c, trunk)
    assert alert
    for patch in waiting:
        c.update(Patch, patch, stalls_at=stall_deadline(c))
    failure = alert.body["message"].partition("\n\n")[0]
    names = ", ".join(task_id(patch.task) for patch in waiting)
    message = f"{failure}\n\nAfter 30 minutes, these tasks are still waiting to land: {names}."
    if alert.snoozed_until or (message == alert.body["message"] and not alert.settled_at):
        return
    withdraw_alert(c, _alert_key(trunk))
    raise_alert(c, key=_alert_key(trunk), title=alert.body["title"], message=message, detail=alert.body.get("detail"))
    c.update(Trunk, trunk, checked_again=False)


def _waiting_for(r: Reading, trunk: Trunk) -> list[Patch]:
    return r.all(Patch, _WAITING_FOR_TRUNK, key=trunk.key, reason=TRUNK_FAILS)


def _alert_key(trunk: Trunk) -> str:
    return f"trunk {trunk.key}"
