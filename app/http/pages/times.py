"""Times in words. static/js/times.js keeps the same words up to date in the browser."""

from datetime import UTC, date, datetime

from flask import g
from markupsafe import Markup

UNITS = ((365 * 86400, "y"), (30 * 86400, "mo"), (86400, "d"), (3600, "h"), (60, "min"), (1, "s"))


def now() -> datetime:
    """The moment that this page shows: the database's clock, where the request has read it."""
    moment: datetime = g.get("now") or datetime.now(UTC)
    return moment


def span(seconds: float) -> str:
    size, unit = next((pair for pair in UNITS if seconds >= pair[0]), UNITS[-1])
    return f"{int(seconds // size)} {unit}"


def duration(seconds: float) -> str:
    """Time that passed, such as "2 h 5 min" or "2 d 22 h"."""
    days, hours = divmod(int(seconds // 3600), 24)
    if days < 2:
        return worked(seconds)
    return f"{days} d {hours} h" if hours else f"{days} d"


def worked(seconds: float) -> str:
    """Work, estimated or done. It is counted in hours, since a day of work is not 24 of them."""
    hours, minutes = divmod(int(seconds // 60), 60)
    if not hours:
        return span(seconds)
    return f"{hours:,} h {minutes} min" if minutes else f"{hours:,} h"


def ago(moment: datetime | str) -> Markup:
    moment, ahead = _ahead(moment)
    words = "just now" if abs(ahead) < 10 else f"{span(-ahead)} ago" if ahead < 0 else f"in {span(ahead)}"
    return _time(moment, "ago", words)


def left(moment: datetime | str) -> Markup:
    moment, ahead = _ahead(moment)
    return _time(moment, "left", f"{span(ahead)} left" if ahead > 0 else "time is up")


def day(value: date | str) -> str:
    """A date such as "5 Mar", with its year unless that is this one."""
    value = datetime.fromisoformat(value) if isinstance(value, str) else value
    return f"{value.day} {value:%b}" + ("" if value.year == now().year else f" {value.year}")


def _ahead(moment: datetime | str) -> tuple[datetime, float]:
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return moment, (moment - now()).total_seconds()


def _time(moment: datetime, kind: str, words: str) -> Markup:
    return Markup(f'<time datetime="{moment.isoformat(timespec="seconds")}" data-as="{kind}">{words}</time>')
