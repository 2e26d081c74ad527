"""A stretch of a log as it is shown: each tool call together with its result, and output in blocks."""

from dataclasses import dataclass, replace

from app.db.tables.logs import LogPart
from app.db.tables.tasks import Task
from app.db.transactions import Reading
from app.logs.entries import LogEntry
from app.logs.reading import Log, find_log, parts_before

# How many bytes are shown on a task's page, and on the log's own.
PREVIEW_BYTES = 12 * 1024
PAGE_BYTES = 96 * 1024


@dataclass(slots=True)
class Step:
    id: str
    entry: LogEntry | None
    """None for a gap."""
    result: LogEntry | None = None
    left_out: int = 0


@dataclass(frozen=True, slots=True)
class Stretch:
    log: Log
    steps: list[Step]
    starts_at: int
    has_earlier: bool
    is_end: bool

    @property
    def is_live(self) -> bool:
        return self.is_end and self.log.is_live


def stretch_of(r: Reading, log: Log, size: int, end: int | None = None) -> Stretch:
    """The `size` bytes before the place `end`, which by default is the log's own."""
    end = log.stored.size if end is None else min(end, log.stored.size)
    parts = parts_before(r, log, end, size)
    starts_at = parts[0].starts_at if parts else 0
    return Stretch(log, _steps(parts, end), starts_at, starts_at > 0, end == log.stored.size)


def preview_of(r: Reading, task: Task) -> Stretch | None:
    """The end of the task's latest log."""
    log = find_log(r, task.number) if task.fencing else None
    return end_of(r, log) if log else None


def end_of(r: Reading, log: Log) -> Stretch:
    """A part can be many times the size of a preview, so its first steps and lines are left out."""
    stretch, room = stretch_of(r, log, PREVIEW_BYTES), PREVIEW_BYTES
    for at in reversed(range(len(stretch.steps))):
        if (entry := stretch.steps[at].entry) and (room := room - entry.size) < 0:
            if entry.kind == "output":
                entry.text = entry.text[-PREVIEW_BYTES:]
            return replace(stretch, steps=stretch.steps[at:], has_earlier=True)
    return stretch


def _steps(parts: list[LogPart], end: int) -> list[Step]:
    steps: list[Step] = []
    calls: dict[str, Step] = {}
    for part, next_start in zip(parts, [*(each.starts_at for each in parts[1:]), end], strict=False):
        for index, entry in enumerate(map(LogEntry.model_validate, part.entries)):
            previous = steps[-1].entry if steps else None
            if entry.kind == "result" and entry.call in calls:
                calls.pop(entry.call).result = entry
            elif previous and _continues(entry, previous):
                previous.text += f"\n{entry.text}"
            else:
                steps.append(Step(f"step-{part.ends_at}-{index}", entry))
                if entry.kind == "tool":
                    calls[entry.call] = steps[-1]
        if next_start > part.ends_at:
            steps.append(Step(f"gap-{part.ends_at}", None, left_out=next_start - part.ends_at))
    return steps


def _continues(entry: LogEntry, previous: LogEntry) -> bool:
    """Output and a long message are sent a few lines at a time."""
    is_same_message = entry.kind == "message" and bool(entry.call) and entry.call == previous.call
    return entry.kind == previous.kind and (entry.kind == "output" or is_same_message)
