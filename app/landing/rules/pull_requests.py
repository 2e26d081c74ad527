"""Which patches go through a pull request, and how a task keeps one over all its runs."""

from app.core.replies import Reply, lean
from app.db.enums import LandMode
from app.db.tables.patches import Patch
from app.db.transactions import Change
from app.landing.rules.line import is_to_land
from app.landing.rules.trunks import trunk_key

_LAST_WITH_ONE = """SELECT * FROM patches WHERE task = %(task)s AND workspace_id = %(ws)s AND pull_request IS NOT NULL
                    ORDER BY fencing DESC LIMIT 1"""


def needs_pull_request(patch: Patch) -> bool:
    return patch.land == LandMode.PULL_REQUEST and is_to_land(patch)


def is_held_back(patch: Patch) -> bool:
    """Once pushed, a secret has left the runner's machine, and a workflow file may run."""
    return bool(patch.secret_commits or patch.review_paths) and not patch.accepted_by_person


def take_over_pull_request(c: Change, patch: Patch) -> None:
    """A task's new patch updates the pull request of the one before it."""
    if not needs_pull_request(patch):
        return
    c.wake(trunk_key(patch))
    earlier = c.one(Patch, _LAST_WITH_ONE, task=patch.task) if patch.fencing > 1 else None
    if earlier is None or trunk_key(earlier) != trunk_key(patch):
        return
    c.update(Patch, patch, relayed_feedback=earlier.relayed_feedback)
    if earlier.pull_request_open and not earlier.merged_at:
        c.update(Patch, patch, pull_request=earlier.pull_request, pull_request_url=earlier.pull_request_url)
        c.update(Patch, patch, pull_request_open=True)
    c.update(Patch, earlier, pull_request_open=False)


def describe_pull_request(patch: Patch) -> Reply | None:
    if patch.pull_request is None:
        return None
    return lean(
        number=patch.pull_request,
        url=patch.pull_request_url,
        open=patch.pull_request_open,
        waitsFor=patch.waits_for,
        mergedHead=patch.merged_head,
    )


def what_pull_request_waits_for(patch: Patch) -> str | None:
    """For a patch that is in review or landing."""
    if not needs_pull_request(patch):
        return None
    if is_held_back(patch):
        return "It is not pushed to GitHub until it is accepted."
    if patch.waits_for:
        return patch.waits_for
    if not patch.published_at:
        return f"It waits for dibs run or dibs land to {'update' if patch.pull_request else 'open'} its pull request."
    return None
