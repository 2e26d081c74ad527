"""What a person can tell an import that the file itself does not say."""

from dataclasses import dataclass, field
from typing import Literal

DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True)
class Options:
    date_order: DateOrder | None = None
    time_zone: str | None = None
    encoding: str | None = None
    title_column: str | None = None
    databases: list[str] = field(default_factory=list)
    mapping: dict[str, str] = field(default_factory=dict)
