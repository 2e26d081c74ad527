"""All that a digest says, for its page, its push, its mail and REST."""

from dataclasses import dataclass
from datetime import datetime

from app.db.pipeline import PLAN_AFRESH
from app.db.transactions import Reading
from app.digest.sections import WAITING_FOR_OTHERS, Entry, Section, ask_for_sections
from app.digest.stops import Stop, stops
from app.spending.rules.ledger import COST, TOKENS, Usage

_RUNS = f"""{PLAN_AFRESH} SELECT count(ended_at) AS ended, count(*) - count(ended_at) AS live,
        coalesce(sum({TOKENS}), 0)::bigint AS tokens, coalesce(sum({COST}), 0) AS cost_usd
    FROM (SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at > %(since)s
          UNION ALL SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL) r"""
# For a headline, in this order.
_COUNTED = {
    "landed": "landed",
    "landing": "waiting to land",
    "done": "done",
    "failed": "failed",
    "waiting": "waiting for you",
}


@dataclass(frozen=True, slots=True)
class _Runs:
    ended: int
    live: int
    tokens: int
    cost_usd: float


@dataclass(frozen=True, slots=True)
class Digest:
    since: datetime
    sections: dict[str, Section]
    stops: list[Stop]
    waiting_for_others: int
    runs: int
    """Those that ended in the period."""
    working: int
    usage: Usage
    """Of those runs and the live ones, as far as they reported it."""

    @property
    def has_news(self) -> bool:
        """Code that was already unmerged, and a board that was already idle, are not news."""
        is_newly_unmerged = any(each.at > self.since for each in self._entries("notMerged"))
        return bool(self.runs or is_newly_unmerged or self.sections.keys() - {"notMerged"})

    @property
    def headline(self) -> str:
        """Such as "3 landed, 1 failed, 2 waiting for you"."""
        sections = self.sections
        counts = [f"{sections[name].count} {words}" for name, words in _COUNTED.items() if name in sections]
        if unmerged := sections.get("notMerged"):
            counts.append(f"{unmerged.count} not merged")
        if not counts and (for_you := sections.get("forYou")):
            counts.append(f"{for_you.count} from teammates")
        return ", ".join(counts) or ("Nothing is finished yet" if self.runs or self.working else "All quiet")

    def _entries(self, name: str) -> list[Entry]:
        return self.sections[name].entries if name in self.sections else []


def gather(r: Reading, since: datetime) -> Digest:
    """For the caller, or for an agent, its person."""
    sections = ask_for_sections(r, since)
    runs = r.only(_Runs, _RUNS, since=since)
    return Digest(
        since=since,
        sections=sections(),
        stops=stops(r, since, working=runs.live, worked=runs.ended > 0),
        waiting_for_others=r.count(WAITING_FOR_OTHERS),
        runs=runs.ended,
        working=runs.live,
        usage=Usage(runs.tokens, runs.cost_usd),
    )
