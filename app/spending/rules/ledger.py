"""Counting what each run used, once. A client's own figure takes the place of the one in the receipt."""

from dataclasses import dataclass
from datetime import date

from app.core.replies import Reply
from app.db.tables.runs import Run
from app.db.transactions import Change

# These are about a run `r`.
TOKENS = "coalesce(r.tokens, (r.receipt #>> '{usage,tokens}')::numeric::bigint)"
COST = "coalesce(r.cost_usd, (r.receipt #>> '{usage,costUsd}')::float)"

_ADD = """INSERT INTO daily_spending AS s (workspace_id, day, project_id, spender, instance, tokens, cost_usd) {rows}
    ON CONFLICT (workspace_id, day, project_id, spender, instance)
    DO UPDATE SET tokens = s.tokens + excluded.tokens, cost_usd = s.cost_usd + excluded.cost_usd"""
_OF_RUN = _ADD.format(
    rows="""SELECT t.workspace_id, %(day)s, coalesce(t.project_id, ''),
        coalesce(n.command || ' on ' || n.machine, %(holder)s), coalesce(n.instance, ''), %(tokens)s, %(cost)s
    FROM tasks t LEFT JOIN runners n ON n.id = %(runner)s WHERE t.workspace_id = %(ws)s AND t.number = %(task)s"""
)
_OF_IMPORT = _ADD.format(
    rows=f"""SELECT r.workspace_id, (coalesce(r.ended_at, r.seen_at) AT TIME ZONE %(zone)s)::date,
        coalesce(t.project_id, ''), r.holder, '',
        sum(greatest({TOKENS}, 0)), sum(greatest({COST}, 0))
    FROM runs r JOIN tasks t ON (t.workspace_id, t.number) = (r.workspace_id, r.task)
    WHERE r.workspace_id = %(ws)s AND r.task >= %(first)s AND ({TOKENS} > 0 OR {COST} > 0) GROUP BY 1, 2, 3, 4"""
)


@dataclass(frozen=True, slots=True)
class Usage:
    tokens: int = 0
    cost_usd: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        # Rounded, or ten times $0.10 would fall short of a budget of $1.
        return Usage(self.tokens + other.tokens, round(self.cost_usd + other.cost_usd, 6))

    def __bool__(self) -> bool:
        return bool(self.tokens or self.cost_usd)

    def __str__(self) -> str:
        dollars = f"${self.cost_usd:,.2f}" if self.cost_usd >= 0.01 else f"${self.cost_usd:.4f}"
        parts = (self.cost_usd > 0 and dollars, self.tokens > 0 and f"{self.tokens:,} tokens")
        return " · ".join(part for part in parts if part)

    def show(self) -> Reply:
        return {"tokens": self.tokens, "costUsd": round(self.cost_usd, 6)}


def usage_of(run: Run) -> Usage:
    claimed = (run.receipt or {}).get("usage") or {}
    return Usage(
        claimed.get("tokens") or 0 if run.tokens is None else run.tokens,
        claimed.get("costUsd") or 0 if run.cost_usd is None else run.cost_usd,
    )


def count_usage(c: Change, run: Run, counted: Usage) -> None:
    """Add what the run has used beyond what was `counted` already."""
    used = usage_of(run)
    # A figure that corrects a receipt belongs to the receipt's day.
    day: date = (run.ended_at or c.now).astimezone(c.zone).date()
    if used != counted:
        more = {"tokens": used.tokens - counted.tokens, "cost": float(used.cost_usd - counted.cost_usd)}
        c.defer(_OF_RUN, day=day, holder=run.holder, runner=run.runner_id, task=run.task, **more)


def count_imported(c: Change, first_task: int) -> None:
    c.defer(_OF_IMPORT, zone=c.workspace.time_zone, first=first_task)
