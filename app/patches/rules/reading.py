"""Loading patches, and showing them to callers."""

from app.core.replies import Reply, lean
from app.db.enums import DiffView
from app.db.tables.patches import Patch
from app.db.transactions import Reading
from app.landing.rules.line import describe_place, place_of
from app.landing.rules.pull_requests import describe_pull_request

# In `fetch`, which has the rest of the task to show too.
LISTED_FILES = 50
_PASSED_OUTPUT = 300
_FAILED_OUTPUT = 3000

_LATEST = "SELECT * FROM patches WHERE task = %(task)s AND workspace_id = %(ws)s ORDER BY fencing DESC LIMIT 1"
_FILES = """
    SELECT path, old_path AS "oldPath", status, added, removed, nullif(is_binary, false) AS binary,
           nullif(cut, false) AS cut
    FROM patch_files WHERE run_id = %(run)s AND view = %(view)s AND position >= %(first)s
    ORDER BY position LIMIT %(limit)s"""


def latest_patch(r: Reading, task: int) -> Patch | None:
    return r.one(Patch, _LATEST, task=task)


def list_files(r: Reading, patch: Patch, view: DiffView, first: int, limit: int) -> list[Reply]:
    """Without their diffs, which Postgres then does not read."""
    return [lean(**row) for row in r.records(_FILES, run=patch.run_id, view=view.value, first=first, limit=limit)]


def describe_patch(patch: Patch) -> Reply:
    return lean(
        runId=patch.run_id,
        branch=patch.branch,
        base=patch.base,
        head=patch.head,
        merged=patch.merged_at is not None,
        fileCount=patch.file_count,
        added=patch.added,
        removed=patch.removed,
        uncommitted=patch.uncommitted,
        reviewPaths=patch.review_paths,
        secretCommits=patch.secret_commits,
        reviewedHead=patch.reviewed_head,
        runner=patch.runner,
        repository=patch.repository,
        trunk=patch.trunk,
        land=patch.land,
        mergedIn=patch.merged_in,
        diffReplaced=patch.diff_replaced or None,
        pullRequest=describe_pull_request(patch),
        trunkFailed=patch.trunk_failed or None,
    )


def show_latest_patch(r: Reading, task: int) -> Reply | None:
    if (patch := latest_patch(r, task)) is None:
        return None
    more = "GET /api/v1/tasks/{id}/patch pages them." if patch.file_count > LISTED_FILES else None
    files = list_files(r, patch, DiffView.WHOLE, 0, LISTED_FILES)
    checks = [_with_end_of_output(check) for check in patch.checks or []]
    place = place_of(r, task) if patch.accepted_at and not patch.merged_at else None
    optional = lean(moreFiles=more, landing=place and describe_place(r, place))
    return describe_patch(patch) | {"files": files, "checks": checks} | optional


def failed_check(patch: Patch) -> Reply | None:
    failed = next((check for check in patch.checks or [] if not check.get("passed")), None)
    return failed and lean(command=failed.get("command"), exitCode=failed.get("exitCode"), output=failed.get("output"))


def failure_to_mend(r: Reading, task: int) -> Reply:
    """A briefing's `failedCheck` or `conflicts`. It lasts until a run leaves another patch."""
    patch = latest_patch(r, task)
    if patch is None or (patch.merged_at and patch.file_count):
        return {}
    return patch.landing_failure or lean(failedCheck=failed_check(patch))


def _with_end_of_output(check: Reply) -> Reply:
    output, limit = str(check.get("output", "")), _PASSED_OUTPUT if check.get("passed") else _FAILED_OUTPUT
    return check | {"output": output if len(output) <= limit else "…" + output[-limit:]}
