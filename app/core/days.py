"""Days and time zones, as arguments."""

import re
from datetime import date, datetime, timedelta
from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, TypeAdapter, ValidationError, WithJsonSchema

from app.core.arguments import Moment

Day = Annotated[Moment, AfterValidator(lambda moment: date(moment.year, moment.month, moment.day))]
_SPAN = re.compile(r"([1-9][0-9]{0,3}) ?([mhd])", re.IGNORECASE)
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}
_MOMENT: TypeAdapter[date] = TypeAdapter(Moment)


def _since(value: object) -> date | timedelta:
    """A model seldom knows what time it is, so it may say how long ago instead."""
    if span := _SPAN.fullmatch(str(value).strip()):
        return int(span[1]) * _UNITS[span[2].lower()]
    try:
        return _MOMENT.validate_python(value)
    except ValidationError:
        raise ValueError("give an ISO 8601 date or time, or how long ago, such as 12h or 7d") from None


Since = Annotated[datetime | date | timedelta, BeforeValidator(_since), WithJsonSchema({"type": "string"})]


@cache
def time_zones() -> dict[str, str]:
    """By their names in lower case."""
    return {zone.lower(): zone for zone in sorted(available_timezones() - {"localtime", "Factory"} | {"UTC"})}


def known_zone(name: str) -> str:
    """The zone's own spelling of a name such as `america/new york`."""
    if (zone := time_zones().get(name.lower().replace(" ", "_"))) is None:
        raise ValueError("give a time zone such as Europe/Paris or UTC")
    return zone
