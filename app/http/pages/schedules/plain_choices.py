"""Daily, weekdays, weekly and monthly, as cron lines and back."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, time

from cronsim import CronSim

from app.core.refusals import invalid

KINDS = {
    "daily": "Daily",
    "weekdays": "On weekdays",
    "weekly": "Weekly",
    "monthly": "Monthly",
    "cron": "By a cron line",
}
WEEKDAYS = dict(
    zip("1234560", ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"), strict=True)
)
# Not every month has a 29th, and a monthly task should miss none.
DAYS = {str(day): f"Day {day}" for day in range(1, 29)} | {"L": "The last day"}
_AT_ONE_TIME = re.compile(r"([0-9]{1,2}) ([0-9]{1,2}) (\S+) \* (\S+)")


@dataclass(frozen=True, slots=True)
class Choice:
    """What the Repeat editor's fields hold. An empty `kind` is a task that does not repeat."""

    kind: str = ""
    at: str = "09:00"
    weekday: str = "1"
    day: str = "1"
    line: str = ""


def from_line(line: str | None) -> Choice:
    if not line:
        return Choice()
    if found := _AT_ONE_TIME.fullmatch(line):
        minute, hour, day, weekday = found.groups()
        at = f"{int(hour):02}:{int(minute):02}"
        if day == "*" and weekday in ("*", "1-5"):
            return Choice("daily" if weekday == "*" else "weekdays", at, line=line)
        if day == "*" and weekday in WEEKDAYS:
            return Choice("weekly", at, weekday=weekday, line=line)
        if day in DAYS and weekday == "*":
            return Choice("monthly", at, day=day, line=line)
    return Choice("cron", line=line)


def to_line(choice: Choice) -> str:
    """Empty for a task that does not repeat. The operation checks the line."""
    if not choice.kind:
        return ""
    if choice.kind == "cron":
        if not choice.line.strip():
            raise invalid("line", "The cron line is empty.", "Type one, such as 0 9 * * 1-5.")
        return choice.line
    days = {
        "daily": "* * *",
        "weekdays": "* * 1-5",
        "weekly": f"* * {choice.weekday}",
        "monthly": f"{choice.day} * *",
    }
    if choice.kind not in days:
        raise invalid("kind", "That is not one of the ways to repeat.", "Choose one from the list.")
    try:
        at = time.fromisoformat(choice.at)
    except ValueError:
        raise invalid("at", "That is not a time of day.", "Give one such as 09:00.") from None
    return f"{at.minute} {at.hour} {days[choice.kind]}"


def in_words(line: str) -> str:
    """Such as "Mondays at 09:00"."""
    choice = from_line(line)
    days = {
        "daily": "Daily",
        "weekdays": "Weekdays",
        "weekly": f"{WEEKDAYS[choice.weekday]}s",
        "monthly": f"{DAYS[choice.day]} of each month",
    }
    if choice.kind in days:
        return f"{days[choice.kind]} at {choice.at}"
    return CronSim(line, datetime.now(UTC)).explain()
