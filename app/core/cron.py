"""Cron lines, and the times that they name."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator

from app.core.arguments import text

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_EXPECTED = "give a cron line of five fields (minute, hour, day, month, weekday), such as 0 9 * * 1-5"
_ANY_MOMENT = datetime(2030, 1, 1, tzinfo=UTC)


def times_after(line: str, moment: datetime, zone: ZoneInfo) -> Iterator[datetime]:
    """In UTC. As in cron, a fixed time that a clock change skips comes just after it, and a repeated one comes once."""
    times = (each.astimezone(UTC) for each in CronSim(line, moment.astimezone(zone)))
    # Asked during the second pass of a repeated hour, cronsim can answer with a time in the first.
    return (each for each in times if each > moment)


def next_time(line: str, moment: datetime, zone: ZoneInfo) -> datetime | None:
    return next(times_after(line, moment, zone), None)


def checked_line(line: str) -> str:
    """The line with single spaces, if it names any time at all."""
    fields = _NICKNAMES.get(line.strip().lower(), line).split()
    if len(fields) != 5:  # cronsim would take a sixth, for seconds.
        raise ValueError(_EXPECTED)
    line = " ".join(fields)
    try:
        first = next(CronSim(line, _ANY_MOMENT), None)
    except CronSimError as error:
        raise ValueError(f"{str(error).lower()}; {_EXPECTED}") from None
    if first is None:
        raise ValueError("that day never comes")
    return line


CronLine = Annotated[str, text(200), AfterValidator(checked_line)]
