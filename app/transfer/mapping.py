"""Where the tasks of each status go. Unfinished work waits in Backlog, so that no agent starts on it unasked."""

from collections import Counter
from typing import NamedTuple

from app.core.names import name_key
from app.core.refusals import Code, Refusal, invalid
from app.core.replies import Reply
from app.db.enums import ColumnKind
from app.db.transactions import Reading
from app.tasks.rules.placing import first_column
from app.tasks.rules.references import find_column
from app.transfer.backlog import Backlog, Item, Stage, quoted
from app.transfer.options import Options
from app.transfer.readers.words import is_known_status

DROPPED = "dropped"
SKIP = "skip"


class Target(NamedTuple):
    state: str
    column_id: str
    name: str


class Mapping:
    def __init__(self, r: Reading, backlog: Backlog, options: Options) -> None:
        waiting, done = first_column(r, ColumnKind.BACKLOG), first_column(r, ColumnKind.DONE)
        self._defaults = {
            Stage.OPEN: Target("backlog", waiting["id"], waiting["name"]),
            Stage.DONE: Target("done", done["id"], done["name"]),
            Stage.DROPPED: Target(DROPPED, done["id"], "Dropped"),
        }
        self._column_was_chosen = bool(options.column)
        if options.column:
            self._defaults[Stage.OPEN] = self._find(r, options.column, "column")
        self._counts = Counter((item.status, item.stage) for item in backlog.items)
        statuses = {name_key(status): status for status, _ in self._counts}
        self._chosen: dict[str, Target] = {}
        for status, place in options.mapping.items():
            if (name := name_key(status.strip())) in statuses:
                self._chosen[statuses[name]] = self._find(r, place, "mapping")
            elif not all(backlog.databases.values()):  # It may be a status of a database or sheet that is not read.
                backlog.warnings.append(f"No task that is read has the status {quoted(status)}.")
            else:
                known = ", ".join(map(quoted, list(statuses.values())[:30]))
                raise invalid("mapping", f"The file has no status {quoted(status)}.", f"It has: {known}.")

    def target(self, item: Item) -> Target:
        return self._chosen.get(item.status) or self._defaults[item.stage]

    def was_chosen(self, item: Item) -> bool:
        return item.status in self._chosen or (self._column_was_chosen and item.stage is Stage.OPEN)

    def describe(self) -> list[Reply]:
        """Unknown statuses come first, since they may mean finished. One shows twice if only some of its tasks are."""
        totals: Counter[tuple[str, str]] = Counter()
        for (status, stage), count in self._counts.items():
            totals[status, (self._chosen.get(status) or self._defaults[stage]).name] += count
        finished = {status for status, stage in self._counts if stage is not Stage.OPEN}
        statuses: list[Reply] = [
            {"status": status, "count": count, "column": name}
            | ({} if not status or status in finished or is_known_status(status) else {"unknown": True})
            for (status, name), count in totals.items()
        ]
        return sorted(statuses, key=lambda each: "unknown" not in each)

    def _find(self, r: Reading, place: str, field: str) -> Target:
        try:
            column = find_column(r, place)
        except Refusal as refusal:
            if place.lower() == DROPPED:
                return self._defaults[Stage.DROPPED]
            if place.lower() == SKIP:
                return Target(SKIP, "", "Skipped")
            raise invalid(field, refusal.message, f"{refusal.hint[:-1]}, {DROPPED}, {SKIP}.") from None
        if column["kind"] == "doing" and r.actor.is_agent:
            raise Refusal(Code.LOCK_REQUIRED, "An agent's import cannot put tasks in Doing.", "Map them to Todo.")
        return Target(column["kind"], column["id"], column["name"])
