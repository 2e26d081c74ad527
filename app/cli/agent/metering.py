"""What one run has used, from its client's own figures."""

from collections.abc import Callable
from threading import Lock

from app.cli.streams.events import Usage


class Meter:
    def __init__(self, earlier: Usage, report: Callable[[Usage], None]) -> None:
        """`earlier` is what the runs before this one used of the same conversation."""
        self._earlier_tokens, self._earlier_cost = earlier.tokens or 0, earlier.cost_usd or 0.0
        self._report, self._lock = report, Lock()
        self.used = Usage()

    def count(self, figures: Usage) -> None:
        """Clients give totals, some in more than one way, so the largest is the most complete."""
        with self._lock:
            tokens, cost = self.used.tokens, self.used.cost_usd
            if figures.tokens:
                own_tokens = figures.tokens - (self._earlier_tokens if figures.includes_earlier_runs else 0)
                tokens = max(tokens or 0, own_tokens) or None
            if figures.cost_usd is not None:
                if 0 < figures.cost_usd < self._earlier_cost:  # This client counts from nothing again.
                    self._earlier_cost = 0
                own_cost = figures.cost_usd - (self._earlier_cost if figures.includes_earlier_runs else 0)
                cost = max(cost or 0.0, round(own_cost, 9))
            self.used = Usage(tokens, cost)
            self._report(self.used)

    def with_earlier(self) -> Usage:
        return Usage(self._earlier_tokens + (self.used.tokens or 0), self._earlier_cost + (self.used.cost_usd or 0))
