"""Files as a task's page and a review show them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from app.db.enums import FileOwner, ItemKind
from app.db.tables.files import File
from app.db.transactions import Reading
from app.files.rules.listing import SignedFile, files_of, files_of_runs
from app.files.text import excerpt
from app.inbox.overview import ItemCard
from app.inbox.rules.authors import AuthorKind

# Every waiting review is sent with the Inbox, so what is read in place has to stay light. The rest is a link away.
_REVIEW_BYTES = 60_000
_REPORT_BYTES = 40_000


@dataclass(frozen=True, slots=True)
class Shown:
    file: File
    author_kind: AuthorKind
    text: str | None = None
    """As much of it as is read in place."""
    next_offset: int | None = None

    @property
    def is_markdown(self) -> bool:
        return self.file.name.lower().endswith((".md", ".markdown"))


def with_text(r: Reading, signed: SignedFile, offset: int, max_bytes: int) -> Shown:
    if not signed.file.encoding or max_bytes <= 0:
        return Shown(signed.file, signed.author_kind)
    found = excerpt(r, signed.file, offset, max_bytes)
    text = found.text
    if found.next_offset(text) and (end := text.rfind("\n", len(text) // 2)) > 0:
        text = text[: end + 1]
    return Shown(signed.file, signed.author_kind, text, found.next_offset(text))


def task_files(r: Reading, task: int) -> dict[str, list[Shown]]:
    """By the id of their comment or run. The task's own, and those of notes, are under `task`."""
    placed: dict[str, list[Shown]] = defaultdict(list)
    for each in files_of(r, task):
        placed[each.file.comment_id or each.file.run_id or FileOwner.TASK].append(Shown(each.file, each.author_kind))
    return dict(placed)


def review_files(r: Reading, items: Iterable[ItemCard]) -> dict[str, list[Shown]]:
    """By run, the files of each review's receipt, with the beginning of each that is text."""
    reviews = {item.run_id: item.task for item in items if item.run_id and item.task and item.kind == ItemKind.REVIEW}
    placed: dict[str, list[Shown]] = defaultdict(list)
    room = dict.fromkeys(reviews, _REVIEW_BYTES)
    for each in files_of_runs(r, reviews):
        run_id = str(each.file.run_id)
        placed[run_id].append(with_text(r, each, 0, min(room[run_id], _REPORT_BYTES)))
        # Each costs a query too, so a small file counts for more than its size.
        room[run_id] -= min(max(each.file.size, 5000), _REPORT_BYTES) if each.file.encoding else 0
    return dict(placed)
