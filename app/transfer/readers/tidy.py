"""The last step of every reader: text that can be stored, within the board's limits, and one ref a task."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace

import click

from app.core.names import name_key
from app.transfer.backlog import Backlog, Item, quoted
from app.transfer.limits import MAX_NAME

MAX_TITLE = 500
MAX_LABEL = 80
MAX_LABELS = 50

# Control characters, and halves of surrogate pairs.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")


def tidy(backlog: Backlog) -> Backlog:
    spellings: dict[tuple[str, str], str] = {}

    def name(kind: str, text: str, limit: int = MAX_NAME) -> str:
        """Names that differ only in case are one name, spelled as it first was."""
        short = _line(text)[:limit].strip()
        return spellings.setdefault((kind, name_key(short)), short)

    for item in backlog.items:
        _tidy_text(item, backlog)
        item.status, item.project, item.sprint = (
            name("", item.status),
            name("p", item.project),
            name("s", item.sprint),
        )
        whole = [label for text in item.labels if (label := _line(text))]
        # A comma would split the label in two at the next edit.
        item.labels = list(dict.fromkeys(name("l", label.replace(",", " "), MAX_LABEL) for label in whole))
        item.labels = [label for label in item.labels if label][:MAX_LABELS]
        if len(set(whole)) > MAX_LABELS or any(len(label) > MAX_LABEL for label in whole):
            item.details["Labels"] = ", ".join(whole)
            backlog.warn(item.where, "its labels are too many or too long, so the description has them in full.")
    backlog.sprint_dates = {name("s", sprint): dates for sprint, dates in backlog.sprint_dates.items()}
    backlog.repositories = {name("p", project): _line(url) for project, url in backlog.repositories.items()}
    backlog.title = _line(backlog.title)[:MAX_NAME]
    _give_refs(backlog)
    backlog.warnings = [_line(warning) for warning in backlog.warnings]
    backlog.left_out = Counter({_line(part)[:MAX_NAME]: count for part, count in backlog.left_out.items()})
    return backlog


def _text(text: str) -> str:
    return text and unicodedata.normalize("NFC", _UNPRINTABLE.sub("", click.unstyle(text))).strip()


def _line(text: str) -> str:
    return " ".join((text if text.isascii() and text.isprintable() else _text(text)).split())


def _ref(text: str) -> str:
    return _line(text)[:MAX_TITLE].casefold()


def _tidy_text(item: Item, backlog: Backlog) -> None:
    item.title, item.description, item.key = (
        _line(item.title),
        _text(item.description),
        _line(item.key)[:MAX_NAME],
    )
    if len(item.title) > MAX_TITLE:
        item.description = f"{item.title}\n\n{item.description}".strip()
        item.title = f"{item.title[: MAX_TITLE - 1]}…"
        backlog.warn(item.where, f"its title passes {MAX_TITLE} characters, so the description has it in full.")
    if not item.title:
        item.title = "Untitled"
        backlog.warn(item.where, 'it has no title, and is imported as "Untitled".')
    item.section = _ref(item.section)
    item.ref, item.parent = _ref(item.ref), _line(item.parent)
    item.aliases = [alias for text in item.aliases if (alias := _ref(text))]
    for names in (item.assignees, item.children, item.blocked_by, item.blocks):
        names[:] = [name for text in names if (name := _line(text))]
    item.details = {_line(name): value for name, text in item.details.items() if (value := _text(text))}
    for comment in item.comments:
        comment.body, comment.author = _text(comment.body), _line(comment.author)[:MAX_NAME]
    item.comments = [comment for comment in item.comments if comment.body]


def _give_refs(backlog: Backlog) -> None:
    """A task without an id is known by its title. Repeats of a title are numbered, to keep the refs distinct."""
    items, backlog.items = backlog.items, []
    first: dict[str, Item] = {}
    seen: Counter[str] = Counter()
    for item in items:
        ref = item.ref or f"title:{_ref(item.title)}"
        earlier = first.setdefault(ref, item)
        if item.ref and earlier is not item:
            # A tracker's id names one task. In someone's own table, two rows that differ are two tasks.
            if replace(item, where=earlier.where) == earlier or (
                earlier.title == item.title and not backlog.reuses_ids
            ):
                backlog.skip(item.where, f"it repeats {earlier.where}")
                continue
            backlog.warn(item.where, f"its id {quoted(item.key)} is also that of {earlier.where}, where links lead.")
        seen[ref] += 1
        item.ref = ref if earlier is item else f"{ref}\n{seen[ref]}"
        backlog.items.append(item)
