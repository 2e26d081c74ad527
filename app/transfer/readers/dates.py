"""Dates as trackers and spreadsheets spell them. The order of day and month comes from evidence, never a guess."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from babel.dates import get_month_names

from app.transfer.backlog import Backlog, Item, quoted
from app.transfer.limits import unreadable
from app.transfer.options import DateOrder, Options
from app.transfer.readers.words import ZONE_HOURS, fold

_LANGUAGES = "fr es pt de it nl sv da nb fi pl cs sk hu ro tr id ru uk el"
_LONGEST = 100
_NUMERIC = re.compile(r"(?<![\d./-])(\d\d?)[./-] ?(\d\d?)[./-] ?(\d{4}|\d\d)(?![\d/])")
_CLOCK = re.compile(
    r"(?:(?<=\d)t)?(?P<early>上午|下午|午前|午後|오전|오후)? ?(?<!\d)(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,]\d+)?)? ?(?P<half>[ap]\.? ?m\b\.?|上午|下午|午前|午後|오전|오후)?"
    r" ?\(?(?P<utc>z\b|gmt|utc)?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?"
    r"(?P<named>(?:[a-z]{1,2}[sd]|[cew]e)t\b)?(?: ?\(.*\))?"
)
_RANGE = re.compile(r" ?→ ?| (?:->|[-–—]|to) (?=.{0,20}\d[-./ ,]{1,2}\w+[-./ ,]{1,2}\d|[^\W\d]+ \d+,? \d)")
_SPREADSHEET_DAY = re.compile(r"[3-6]\d{4}([.,]\d+)?")
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?([.,]0+)?")  # In seconds or milliseconds.
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001


class Dates:
    """Reads the dates of one file, or of one column where each has a format of its own."""

    def __init__(self, backlog: Backlog, options: Options, samples: Iterable[tuple[str, str]] = ()) -> None:
        self.backlog = backlog
        self.zone = _zone(options.time_zone or "UTC")
        self.order = _date_order(samples, options.date_order)

    def instant(self, item: Item, name: str, text: str) -> datetime | None:
        value = self._read(item, name, text)
        if value is None:
            return None
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC)

    def due(self, item: Item, text: str) -> date | datetime | None:
        """A range is due at its end. Midnight in no zone is how exports spell a plain date."""
        *starts, end = _RANGE.split(text) if len(text) <= 2 * _LONGEST else [text]
        for start in starts[:1]:
            item.details["Start"] = start.strip()
            if clock := _CLOCK.fullmatch(_plain(end)):  # "May 2, 2023 9:00 AM → 10:00 AM"
                end = f"{_CLOCK.sub('', _plain(start))} {clock[0]}"
        value = self._read(item, "Due date", end.strip())
        if not isinstance(value, datetime):
            return value
        if value.tzinfo is None and value.time() == time():
            return value.date()
        if value.tzinfo is None:
            self.backlog.assumed_zone = str(self.zone)
        return (value if value.tzinfo else value.replace(tzinfo=self.zone)).astimezone(UTC)

    def note_start(self, item: Item, text: str) -> None:
        if start := self.instant(item, "Start", text):
            item.details["Start"] = start.astimezone(self.zone).date().isoformat()

    def day(self, item: Item, name: str, text: str) -> date | None:
        """For a date that was exported as someone's local midnight: the nearest one is meant."""
        value = self._read(item, name, text)
        if not isinstance(value, datetime):
            return value
        return (value + timedelta(hours=12)).date()

    def _read(self, item: Item, name: str, text: str) -> date | datetime | None:
        if not text:
            return None
        with suppress(ValueError):
            value = self._parse(item.where, text)
            if 1900 <= value.year <= 9000:
                return value
        self.backlog.keep_as_detail(item, name, text, "a date")
        return None

    def _parse(self, where: str, text: str) -> date | datetime:
        if len(text) > _LONGEST:
            raise ValueError(text)
        if text[4:5] == "-" and len(text) > 10:
            with suppress(ValueError):
                return datetime.fromisoformat(text)
        plain = _plain(text)
        if _UNIX_TIME.fullmatch(plain):
            return datetime.fromtimestamp(int(plain[:10]), UTC)
        if _SPREADSHEET_DAY.fullmatch(plain):
            moment = _SPREADSHEET_EPOCH + timedelta(minutes=round(float(plain.replace(",", ".")) * 24 * 60))
            return moment.date() if plain.isdigit() else moment
        clock = _CLOCK.search(plain)
        if clock is None:
            return self._calendar_day(where, plain)
        day = self._calendar_day(where, f"{plain[: clock.start()]} {plain[clock.end() :]}")
        return datetime.combine(day, _time(clock))

    def _calendar_day(self, where: str, text: str) -> date:
        if numeric := _NUMERIC.search(text):
            if re.search(r"\d", text.replace(numeric[0], "", 1)):  # A second date, or a time such as "5 pm".
                raise ValueError(text)
            first, second, year = numeric.groups()
            if self.order is None and int(first) != int(second) and max(int(first), int(second)) <= 12:
                raise unreadable(
                    f"The date {quoted(numeric[0])} in {where} could have its day or its month first, "
                    "and no other date settles it.",
                    "Say which: --date-order day-first, or --date-order month-first.",
                    "dateOrder",
                )
            month_first = self.order == "month-first" or (self.order is None and int(second) > 12)
            return _date(year, *((first, second) if month_first else (second, first)))
        numbers = re.findall(r"\d+", text)
        if len(numbers) == 3 and len(numbers[0]) == 4 and not re.search(r"\d\D*[a-z]\D*\d", text):
            return _date(*numbers)
        if len(numbers) == 3 and re.search(r"\d[月월]", text):  # Jira's 20/7月/23
            return _date(*reversed(numbers))
        if len(numbers) == 1 and len(numbers[0]) == 8:
            return date.fromisoformat(numbers[0])
        day, year = reversed(numbers) if numbers and len(numbers[0]) == 4 else numbers
        return _date(year, _month(re.findall(r"[^\W\d]+", text)), day)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:_LONGEST]).strip().lower()


def _date(year: str, month: str | int, day: str) -> date:
    if len(year) not in (2, 4) or len(day) > 2 or len(str(month)) > 2:
        raise ValueError(year)
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    return date(century + int(year), int(month), int(day))


def _month(words: list[str]) -> int:
    # From the end, because a weekday comes first and can look like a month: "mar" is Tuesday in Spanish.
    for word in map(fold, reversed(words)):
        if month := _months("en en_GB").get(word) or _months(f"{_LANGUAGES} zh").get(word):
            return month
    raise ValueError(words)


@cache
def _months(languages: str) -> dict[str, int]:
    """Names that mean different months in different languages are left out."""
    meanings: dict[str, set[int]] = {}
    for language in languages.split():
        short = get_month_names("abbreviated", locale=language).items()
        long = get_month_names("wide", locale=language).items()
        for number, name in (*short, *long):
            for spelling in (fold(name), fold(name)[:3]):
                meanings.setdefault(spelling, set()).add(number)
    return {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}


def _time(clock: re.Match[str]) -> time:
    hour = int(clock["hour"])
    if half := clock["half"] or clock["early"]:
        hour = hour % 12 + (12 if hour > 12 or half[0] == "p" or half in ("下午", "午後", "오후") else 0)
    zone: tzinfo | None = UTC if clock["utc"] else None
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        zone = timezone(offset if clock["sign"] == "+" else -offset)
    elif zone is None and clock["named"]:
        if clock["named"] not in ZONE_HOURS:
            raise ValueError(clock["named"])
        zone = timezone(timedelta(hours=ZONE_HOURS[clock["named"]]))
    return time(hour, int(clock["minute"]), int(clock["second"] or 0), tzinfo=zone)


def _zone(name: str) -> tzinfo:
    if name not in zone_names():
        raise unreadable(f"{quoted(name)} is not a time zone.", "Use a name such as Europe/Paris.", "timeZone")
    return ZoneInfo(name)


zone_names = cache(available_timezones)


def _date_order(samples: Iterable[tuple[str, str]], told: DateOrder | None) -> DateOrder | None:
    """The order that a date such as 14/03/2026 shows. Without such a date, the order that the person gave."""
    proofs: dict[DateOrder, str] = {}
    for where, text in samples:
        for numeric in _NUMERIC.finditer(_plain(text)):
            first, second = int(numeric[1]), int(numeric[2])
            if min(first, second) <= 12 < max(first, second) <= 31:
                proofs.setdefault("day-first" if first > 12 else "month-first", f"{numeric[0]} in {where}")
    if len(proofs) == 2 and told is None:
        raise unreadable(
            f"The dates disagree: {proofs['day-first']} has its day first, and {proofs['month-first']} its month.",
            "Correct one of them, or say which order is right with --date-order.",
            "dateOrder",
        )
    return next(iter(proofs)) if len(proofs) == 1 else told
