"""Days and time zones, as arguments."""

from datetime import date
from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator

from app.core.arguments import Moment

Day = Annotated[Moment, AfterValidator(lambda moment: date(moment.year, moment.month, moment.day))]


@cache
def time_zones() -> dict[str, str]:
    """By their names in lower case."""
    return {zone.lower(): zone for zone in sorted(available_timezones() - {"localtime", "Factory"} | {"UTC"})}


def known_zone(name: str) -> str:
    """The zone's own spelling of a name such as `america/new york`."""
    if (zone := time_zones().get(name.lower().replace(" ", "_"))) is None:
        raise ValueError("give a time zone such as Europe/Paris or UTC")
    return zone
