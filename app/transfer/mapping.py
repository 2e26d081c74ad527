"""Where the tasks of each status go. Unfinished work waits in Backlog, so that no agent starts on it unasked."""

from collections import Counter
from typing import NamedTuple

from app.core.names import name_key
from app.core.refusals import Code, Refusal, invalid
from app.core.replies import Reply
from app.db.transactions import Reading
from app.tasks.rules.placing import first_column
from app.tasks.rules.references import find_column
from app.transfer.backlog import Item, Stage, quoted

DROPPED = "dropped"
SKIP = "skip"


class Target(NamedTuple):
    state: str
    column_id: str
    name: str


class Mapping:
    def __init__(self, r: Reading, items: list[Item], chosen: dict[str, str]) -> None:
        backlog, done = first_column(r, "backlog"), first_column(r, "done")
        self._defaults = {
            Stage.OPEN: Target("backlog", backlog["id"], backlog["name"]),
            Stage.DONE: Target("done", done["id"], done["name"]),
            Stage.DROPPED: Target(DROPPED, done["id"], "Dropped"),
        }
        self._counts = Counter((item.status, item.stage) for item in items)
        statuses = {name_key(status): status for status, _ in self._counts}
        self._chosen: dict[str, Target] = {}
        for status, place in chosen.items():
            if (name := name_key(status.strip())) not in statuses:
                known = ", ".join(map(quoted, list(statuses.values())[:30]))
                raise invalid("mapping", f"The file has no status {quoted(status)}.", f"It has: {known}.")
            self._chosen[statuses[name]] = self._find(r, place)

    def target(self, item: Item) -> Target:
        return self._chosen.get(item.status) or self._defaults[item.stage]

    def was_chosen(self, item: Item) -> bool:
        return item.status in self._chosen

    def describe(self) -> list[Reply]:
        """A status shows twice if the file marks only some of its tasks as finished."""
        totals: Counter[tuple[str, str]] = Counter()
        for (status, stage), count in self._counts.items():
            totals[status, (self._chosen.get(status) or self._defaults[stage]).name] += count
        return [{"status": status, "count": count, "column": name} for (status, name), count in totals.items()]

    def _find(self, r: Reading, place: str) -> Target:
        try:
            column = find_column(r, place)
        except Refusal as refusal:
            if place.lower() == DROPPED:
                return self._defaults[Stage.DROPPED]
            if place.lower() == SKIP:
                return Target(SKIP, "", "Skipped")
            raise invalid("mapping", refusal.message, f"{refusal.hint[:-1]}, {DROPPED}, {SKIP}.") from None
        if column["kind"] == "doing" and r.actor.is_agent:
            raise Refusal(Code.LOCK_REQUIRED, "An agent's import cannot put tasks in Doing.", "Map them to Todo.")
        return Target(column["kind"], column["id"], column["name"])
