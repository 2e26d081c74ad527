"""The vocabulary of words.toml."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from pathlib import Path

from app.transfer.backlog import Backlog, Item, Stage

_WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))
_LONGEST_NAME = 200
_ASIDES = re.compile(r"[()\[\]:.–-]| (?=[\d/]+$)")


def fold(text: str) -> str:
    """Only the letters and digits, so that "Done 🙌", "DONE." and "done" are one word."""
    return _fold(text[:_LONGEST_NAME])


@lru_cache(maxsize=4096)
def _fold(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold())) or text.strip()


def _names(group: str) -> dict[str, list[str]]:
    return {meaning: [fold(name) for name in names.split("|")] for meaning, names in _WORDS[group].items()}


def _meanings(group: str) -> dict[str, str]:
    return {name: meaning for meaning, names in _names(group).items() for name in names}


COLUMNS = _names("columns")
COLUMNS["title"] += COLUMNS["summary"]
KNOWN_COLUMNS = frozenset(_meanings("columns"))
LINKS = _names("links")
PLAN_WORDS = _names("plans")
UNRESOLVED = frozenset(_meanings("resolutions"))
ZONE_HOURS: dict[str, int] = _WORDS["zones"]
_STAGES, _PRIORITIES, _ANSWERS = _meanings("stages"), _meanings("priorities"), _meanings("answers")


def stage_of(status: str) -> Stage:
    """Whole names only, give or take a rank or a date: "Done (week 12)" is done, "50% Complete" is not."""
    parts = [part for part in _ASIDES.split(status[:_LONGEST_NAME]) if part.strip()]
    names = [part for part in parts if "%" in part or not any(map(str.isdigit, part))]
    return Stage(_STAGES.get(fold(status)) or _STAGES.get(fold("".join(names)), "open"))


def is_known_status(status: str) -> bool:
    return fold(status) in _STAGES or stage_of(status) is not Stage.OPEN


def yes_or_no(text: str) -> bool | None:
    answer = _ANSWERS.get(fold(text))
    return None if answer is None else answer == "yes"


def is_set(text: str) -> bool:
    """For a column that holds a yes or the time of something. A "-" or "N/A" is neither."""
    answer = yes_or_no(text)
    return any(map(str.isdigit, text)) if answer is None else answer


def set_priority(backlog: Backlog, item: Item, text: str) -> None:
    """The name wins over a rank beside it, as in "P1 - Critical" or "2. High"."""
    if not text:
        return
    rank, _, name = text.replace("-", " ", 1).partition(" ")
    ranked = any(map(str.isdigit, rank))
    spellings = [
        fold(text).removesuffix("priority"),
        fold(text),
        *([fold(name), fold(rank)] if ranked else []),
    ]
    priority = next((_PRIORITIES[word] for word in spellings if word in _PRIORITIES), None)
    if priority is None:
        backlog.keep_as_detail(item, "Priority", text, "a priority that Dibs knows")
    elif priority != "none":
        item.priority = priority
