"""Telling a runner which pull requests to open, follow and merge."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta

from app.core.actors import Scope
from app.core.arguments import Name, WaitSeconds
from app.core.catalogue import NotYet, operation
from app.core.ids import task_id
from app.core.replies import Reply, clip, lean
from app.db.enums import State
from app.db.tables.patches import UNMERGED, Patch, Runner
from app.db.tables.runs import Run
from app.db.transactions import Change, Reading
from app.landing.leases import lander_of
from app.landing.pull_request_text import pull_request_text
from app.landing.rules.pull_requests import is_held_back
from app.landing.rules.trunks import TRUNK_KEY, find_trunk, trunk_key
from app.runners.keys import AsRunner
from app.runners.rules.pauses import pause_on

# For this long after a push, a commit with no CI may only be waiting for its CI to start.
CI_STARTS_WITHIN = timedelta(minutes=2)

# A closed pull request is followed while its task is in the Inbox, since a person may reopen and merge it.
_FOLLOWED = f"""
    SELECT p.*, t.title, t.project_id, t.state,
        t.fencing = p.fencing AND t.trashed_at IS NULL AND t.archived_at IS NULL AS is_current
    FROM patches p, LATERAL (SELECT * FROM tasks WHERE workspace_id = p.workspace_id AND number = p.task LIMIT 1) t
    WHERE p.workspace_id = %(ws)s AND {UNMERGED} AND p.land = 'pull-request' AND {TRUNK_KEY} = %(key)s
        AND (p.pull_request_open OR t.state IN ('review', 'landing') OR t.state = 'waiting' AND p.pull_request > 0)
    ORDER BY p.accepted_at, p.task"""


@dataclass(frozen=True, slots=True)
class _Followed:
    patch: Patch
    title: str
    project_id: str | None
    state: State
    is_current: bool


class WatchPullRequests(AsRunner):
    version: Name | None = None
    """From an earlier reply."""
    wait_seconds: WaitSeconds = 0
    """Wait for the list to differ from that version."""


@operation(Scope.WRITE, "POST /pull-requests/watch", tool=False)
def watch_pull_requests(c: Change, args: WatchPullRequests) -> Reply | NotYet:
    """List the patches of this runner's trunk that have a pull request, or are to get one. It changes nothing."""
    runner = lander_of(c, args.runner_key)
    shown = [_show(c, runner, each) for each in c.all(_Followed, _FOLLOWED, key=trunk_key(runner))]
    patches = [each for each in shown if "number" in each or "text" in each]
    trunk = find_trunk(c, trunk_key(runner))
    version = hashlib.sha256(repr(patches).encode()).hexdigest()[:16]
    reply = {"patches": patches, "version": version} | lean(failingCommit=trunk and trunk.failing_commit)
    return NotYet(reply, urgent=(trunk_key(runner),)) if version == args.version else reply


def _show(r: Reading, runner: Runner, followed: _Followed) -> Reply:
    patch = followed.patch
    is_offered = followed.is_current and followed.state in (State.REVIEW, State.LANDING) and not is_held_back(patch)
    is_accepted = is_offered and followed.state == State.LANDING and patch.accepted_by_person
    text = None
    if is_offered and not patch.published_at:
        run = r.only(Run, "SELECT * FROM runs WHERE id = %(id)s", id=patch.run_id)
        text = pull_request_text(patch, followed.title, run.receipt or {})
    return lean(
        id=task_id(patch.task),
        title=clip(followed.title, 200),
        runId=patch.run_id,
        state=followed.state,
        branch=patch.branch,
        head=patch.head,
        builtOn=patch.built_on,
        number=patch.pull_request,
        text=text,
        offered=is_offered or None,
        toMerge=(is_accepted and not pause_on(r, project_id=followed.project_id, runner_id=runner.id)) or None,
        justPublished=(patch.published_at and r.now < patch.published_at + CI_STARTS_WITHIN) or None,
        relayedFeedback=patch.relayed_feedback,
        waitsFor=patch.waits_for,
    )
