"""Numbers and lengths of time, as cells spell them."""

import re
import unicodedata

from app.transfer.backlog import Backlog, Item

# A day and a week of work, as in Jira.
_MINUTES = {"s": 1 / 60, "m": 1, "h": 60, "d": 8 * 60, "w": 5 * 8 * 60}
_PART = re.compile(r" ?(\d+(?:[.,]\d\d?)?) ?(s|secs?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)(?![a-z]),?")
_NUMBER = re.compile(r"\d+([.,]\d\d?|\.\d+e[+-]?\d\d?|e[+-]?\d\d?|\.\d{4,})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([,. ']\d{3})+")
MAX_ESTIMATE_MINUTES = 1_000_000


def number(text: str) -> float | None:
    """None for "1,500" and "1.500", which are different numbers in different countries."""
    plain = _plain(text)
    return float(plain.replace(",", ".")) if _NUMBER.fullmatch(plain) else None


def whole(text: str) -> str:
    """Undoes a spreadsheet's formatting of a whole number, such as an id: 10035.0, 10,035 or 1.0035E+04."""
    plain = _plain(text)
    if _THOUSANDS.fullmatch(plain):
        return re.sub(r"\D", "", plain)
    value = number(plain) if re.search(r"[.,]0$|e", plain) else None
    return str(int(value)) if value is not None and value.is_integer() else text


def points(text: str) -> str:
    value = number(text)
    return text if value is None else f"{value:g} {'point' if value == 1 else 'points'}"


def set_estimate(backlog: Backlog, item: Item, text: str, unit: str | None) -> None:
    """`unit` is what a bare number counts. Without one it may well be points, and stays a detail."""
    if not text:
        return
    plain = _plain(whole(text) if unit in ("s", "m") else text)  # These are whole, so a mark groups digits.
    if (value := number(plain)) is not None:
        minutes = value * _MINUTES[unit] if unit else None
    elif not _PART.sub("", plain):
        minutes = sum(float(n.replace(",", ".")) * _MINUTES[name[0]] for n, name in _PART.findall(plain))
    else:
        minutes = None
    if minutes is not None and minutes <= MAX_ESTIMATE_MINUTES:
        item.estimate_minutes = max(1, round(minutes)) if minutes else None
    elif unit or minutes:
        backlog.keep_as_detail(item, "Estimate", text, "a length of time")
    else:
        item.details["Estimate"] = text if value is None else f"{value:g}"


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:60]).strip().lower()
