"""A period in figures. Each query reads only that period's rows, however long the history behind it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from app.core.actors import Scope
from app.core.catalogue import operation
from app.core.replies import Reply
from app.db.transactions import Reading
from app.insights.audit import LISTS, counted
from app.insights.patches import patch_figures
from app.insights.period import (
    HAS_EVIDENCE,
    PROJECT,
    REVIEW,
    RUNS,
    SECONDS,
    TIME_LOGS,
    VERIFIED,
    Period,
    PeriodArgs,
    in_project,
    period_of,
)
from app.spending.rules.ledger import COST, TOKENS

# What backs a completed run's receipt. The first condition that holds applies.
BACKINGS = {
    "accepted": "review = 'accept'",
    "rejected": """review IN ('rework', 'drop') OR r.checks @> '[{"passed": false}]'
        OR r.review @> '{"reasons": ["failed_check"]}'""",
    "pending": "review = 'open'",
    "verified": VERIFIED,
    "evidenced": HAS_EVIDENCE,
    "unbacked": "true",
}
_BACKING = " ".join(f"WHEN {holds} THEN '{name}'" for name, holds in BACKINGS.items())
_PROJECT = "(SELECT project_id FROM tasks WHERE workspace_id = %(ws)s AND number = r.task)"
_WORK = f"""
    SELECT holder AS who, {_PROJECT} AS project, coalesce(ending, 'live') AS ending,
        CASE WHEN ending = 'completed' THEN (SELECT CASE {_BACKING} END FROM (
            SELECT CASE WHEN r.review IS NOT NULL OR r.checks IS NOT NULL THEN {REVIEW} END AS review OFFSET 0) v
        ) END AS backing,
        count(*) AS runs, sum({SECONDS}) AS seconds, sum({TOKENS})::bigint AS tokens, sum({COST}) AS cost,
        count({COST}) AS costed
    FROM {RUNS} r GROUP BY 1, 2, 3, 4
"""
_LOGGED = f"SELECT author AS who, {_PROJECT} AS project, sum(minutes) * 60 AS seconds FROM {TIME_LOGS} r GROUP BY 1, 2"
# Work begins with the first run, or for a person's task, when its card first enters a Doing column.
# A task that was imported as done, with no date, was not finished on the day of its import.
_DONE = f"""
    SELECT bucket, count(*) AS done, count(*) FILTER (WHERE by_agent) AS by_agents,
        percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM finished_at - began)) AS cycle
    FROM (SELECT width_bucket(finished_at, %(edges)s::timestamptz[]) AS bucket, finished_at,
            (SELECT ending = 'completed' FROM runs
             WHERE (task, workspace_id, fencing) = (t.number, t.workspace_id, t.fencing)) AS by_agent,
            coalesce((SELECT started_at FROM runs WHERE (task, workspace_id, fencing) = (t.number, t.workspace_id, 1)),
                entered_doing_at) AS began
          FROM tasks t WHERE workspace_id = %(ws)s AND state = 'done' AND finished_at >= %(start)s
            AND finished_at < %(end)s AND (%(project)s::text IS NULL OR {PROJECT} = %(project)s)
            AND NOT EXISTS (SELECT FROM origins
                WHERE (workspace_id, task, first_imported_at) = (t.workspace_id, t.number, t.finished_at))) done
    GROUP BY ROLLUP (bucket)
"""
_ITEMS = f"""(SELECT * FROM (
    SELECT * FROM items WHERE workspace_id = %(ws)s AND settled_at >= %(start)s
    UNION ALL SELECT * FROM items WHERE workspace_id = %(ws)s AND settled_at IS NULL) every
    WHERE created_at < %(end)s AND task IS NOT NULL AND {in_project("every.task")})"""
# A wait is shared among the days that it spans.
_WAITED = f"""
    SELECT bucket, kind, sum(extract(epoch FROM least(ended, edges[bucket + 1]) - greatest(created_at, edges[bucket]))
        )::float AS seconds
    FROM (SELECT kind, created_at, coalesce(settled_at, %(now)s) AS ended, %(edges)s::timestamptz[] AS edges
          FROM {_ITEMS} i) i,
        generate_series(greatest(1, width_bucket(created_at, edges)),
                        least(cardinality(edges) - 1, width_bucket(ended, edges))) bucket
    GROUP BY 1, 2
"""
_MEDIAN_WAIT = f"""SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY extract(epoch FROM settled_at - created_at))
    FROM {_ITEMS} i WHERE settled_at < %(end)s AND verdict NOT IN ('withdrawn', 'closed')"""


@dataclass(frozen=True, slots=True)
class _Work:
    who: str
    project: str | None
    ending: str
    backing: str | None
    runs: int
    seconds: float
    tokens: int | None
    cost: float | None
    costed: int


@dataclass(frozen=True, slots=True)
class _Logged:
    who: str
    project: str | None
    seconds: int


@dataclass(frozen=True, slots=True)
class _Done:
    bucket: int | None
    done: int
    by_agents: int
    cycle: float | None


@dataclass(frozen=True, slots=True)
class _Waited:
    bucket: int
    kind: str
    seconds: float


@dataclass(frozen=True, slots=True)
class _Project:
    id: str
    name: str


@operation(Scope.READ, "GET /insights", tool=False)
def get_insights(r: Reading, args: PeriodArgs) -> Reply:
    """A period's throughput, cycle time, waits on people, and time and cost by agent and project. Times are seconds."""
    period = period_of(r, args)
    work, logged = r.all(_Work, _WORK, **period.params), r.all(_Logged, _LOGGED, **period.params)
    names: dict[str | None, str] = {
        row.id: row.name for row in r.all(_Project, "SELECT id, name FROM projects WHERE workspace_id = %(ws)s")
    }
    projects = _shares(work, logged, lambda row: row.project)
    return {
        "first": period.first,
        "last": period.last,
        **_flow(r, period),
        **_totals(work, logged),
        "endings": _tally((row.ending, row.runs) for row in work),
        "patches": patch_figures(r, period),
        "audit": {kind: counted(r, period, kind) for kind in LISTS},
        "agents": [{"name": name, **share} for name, share in _shares(work, [], lambda row: row.who)],
        "people": [{"name": name, **share} for name, share in _shares([], logged, lambda row: row.who)],
        "projects": [{"id": key, "name": names.get(key, "No project"), **share} for key, share in projects],
    }


def _flow(r: Reading, period: Period) -> Reply:
    done = {row.bucket: row for row in r.all(_Done, _DONE, **period.params)}
    waited: dict[int, dict[str, int]] = defaultdict(dict)
    for row in r.all(_Waited, _WAITED, **period.params):
        waited[row.bucket][row.kind] = round(row.seconds)

    def finished(bucket: int | None) -> Reply:
        row = done.get(bucket)
        cycle = None if row is None or row.cycle is None else round(max(0, row.cycle))
        return {"done": row.done if row else 0, "doneByAgents": row.by_agents if row else 0, "medianCycle": cycle}

    median_wait = r.value(float, _MEDIAN_WAIT, **period.params)
    return {
        **finished(None),
        "waited": sum(sum(kinds.values()) for kinds in waited.values()),
        "medianWait": None if median_wait is None else round(median_wait),
        "buckets": [{"day": day, **finished(at), "waited": waited[at]} for at, day in enumerate(period.buckets, 1)],
    }


def _totals(work: list[_Work], logged: list[_Logged]) -> Reply:
    return {
        "runs": sum(row.runs for row in work),
        "seconds": round(sum(row.seconds for row in work)),
        "tokens": sum(row.tokens or 0 for row in work),
        "costUsd": round(sum(row.cost or 0 for row in work), 4),
        "runsWithCost": sum(row.costed for row in work),
        "receipts": _tally((row.backing, row.runs) for row in work),
        "loggedSeconds": sum(row.seconds for row in logged),
    }


def _tally(counts: Iterable[tuple[str | None, int]]) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for name, count in counts:
        if name:
            totals[name] += count
    return dict(totals)


def _shares(
    work: list[_Work], logged: list[_Logged], by: Callable[[_Work | _Logged], str | None]
) -> list[tuple[str | None, Reply]]:
    """The most time first."""
    groups: dict[str | None, tuple[list[_Work], list[_Logged]]] = defaultdict(lambda: ([], []))
    for runs in work:
        groups[by(runs)][0].append(runs)
    for logs in logged:
        groups[by(logs)][1].append(logs)
    shares = [(key, _totals(*rows)) for key, rows in groups.items()]
    return sorted(shares, key=lambda share: -share[1]["seconds"] - share[1]["loggedSeconds"])
