"""What became of the patches that a period's runs left."""

from dataclasses import dataclass

from app.core.replies import Reply
from app.db.transactions import Reading
from app.insights.period import RUNS, Period

_EVENTS = "events WHERE task = p.task AND workspace_id = p.workspace_id"
# The first of these after a patch says who sent it back, unless that is the next patch.
_SENT_BACK_BY = f"""(
    SELECT CASE type WHEN 'check_failed' THEN 'check' WHEN 'conflicted' THEN 'conflict' WHEN 'patched' THEN NULL
        ELSE 'person' END
    FROM {_EVENTS} AND seq > (SELECT min(seq) FROM {_EVENTS} AND type = 'patched' AND data ->> 'runId' = p.run_id)
        AND (type IN ('patched', 'check_failed', 'conflicted', 'rework') OR type = 'moved' AND data ? 'sentBack')
    ORDER BY seq LIMIT 1)"""
# What put the task in the queue is the last move before its first run, whatever the columns were called then.
# An import leaves no event in a task's history.
_QUEUED_AT = f"""(
    SELECT least(r1.started_at, coalesce(
        (SELECT max(at) FROM {_EVENTS} AND at <= r1.started_at
         AND (type = 'created' OR type = 'moved' AND data -> 'from' <> data -> 'to')),
        (SELECT min(first_imported_at) FROM origins WHERE (workspace_id, task) = (p.workspace_id, p.task))))
    FROM runs r1 WHERE (r1.task, r1.workspace_id, r1.fencing) = (p.task, p.workspace_id, 1))"""
_PATCHES = f"""
    SELECT count(*) AS patches, count(to_trunk) AS merged,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY to_trunk) AS median_to_trunk,
        count(*) FILTER (WHERE sent_back_by = 'check') AS by_check,
        count(*) FILTER (WHERE sent_back_by = 'conflict') AS by_conflict,
        count(*) FILTER (WHERE sent_back_by = 'person') AS by_person
    FROM (SELECT {_SENT_BACK_BY} AS sent_back_by,
            CASE WHEN p.merged_at >= p.created_at THEN extract(epoch FROM p.merged_at - {_QUEUED_AT}) END AS to_trunk
          FROM {RUNS} r, LATERAL (SELECT * FROM patches WHERE run_id = r.id LIMIT 1) p
          WHERE r.ending = 'completed' AND r.branch IS NOT NULL AND p.file_count > 0 OFFSET 0) each_patch"""


@dataclass(frozen=True, slots=True)
class _Patches:
    patches: int
    merged: int
    median_to_trunk: float | None
    by_check: int
    by_conflict: int
    by_person: int


def patch_figures(r: Reading, period: Period) -> Reply:
    found = r.only(_Patches, _PATCHES, **period.params)
    return {
        "count": found.patches,
        "merged": found.merged,
        "medianToTrunk": None if found.median_to_trunk is None else round(max(0, found.median_to_trunk)),
        "sentBack": {"check": found.by_check, "conflict": found.by_conflict, "person": found.by_person},
    }
