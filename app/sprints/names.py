"""What to call the sprint that follows another."""

import re

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
# Names that come round again each year.
_CYCLES = (_MONTHS, tuple(month[:3] for month in _MONTHS), ("Q1", "Q2", "Q3", "Q4"))
_YEAR = re.compile(r"(?<![0-9])20[0-9]{2}(?![0-9])")
_YEAR_AND_MONTH = re.compile(r"(.*?)(20[0-9]{2})-(0[1-9]|1[0-2])")
_DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{2,4}")
_NUMBER = re.compile(r"(?<![0-9])[0-9]{1,6}(?![0-9])")
_LONGEST = 190


def name_after(name: str) -> str:
    """Such as "Sprint 10" after "Sprint 9", and "February 2027" after "January 2027"."""
    name = name[:_LONGEST]
    if month := _YEAR_AND_MONTH.fullmatch(name):
        years, months = divmod(int(month[3]), 12)
        return f"{month[1]}{int(month[2]) + years}-{months + 1:02}"
    undated = _YEAR.sub(_blanked, _DATE.sub(_blanked, name))
    counts = [number for number in _NUMBER.finditer(undated) if not undated[: number.start()].endswith("Q")]
    if counts:
        count = counts[-1]
        return f"{name[: count.start()]}{int(count[0]) + 1:0{len(count[0])}}{name[count.end() :]}"
    return _next_in_cycle(name) or (f"{name} 2" if undated == name else f"{name} (2)")


def _next_in_cycle(name: str) -> str | None:
    for cycle in _CYCLES:
        if found := re.search(rf"\b({'|'.join(cycle)})\b", name):
            years, place = divmod(cycle.index(found[0]) + 1, len(cycle))
            renamed = name.replace(found[0], cycle[place], 1)
            year = _YEAR.search(renamed)
            return renamed.replace(year[0], str(int(year[0]) + years), 1) if year else renamed
    return None


def _blanked(match: re.Match[str]) -> str:
    return " " * len(match[0])
