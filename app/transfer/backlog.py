"""What every reader makes of its file, whatever tool wrote it."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import StrEnum

from app.transfer.limits import MAX_TASKS, MEGABYTE, too_many_tasks, unreadable

MARKDOWN = "Markdown"
# A table from any of these may have been edited until nothing shows which one wrote it.
PLAIN_TABLES = ("CSV", "Notion", "Todoist", "ClickUp", "Azure DevOps")
_MAX_TEXT_PER_FILE_BYTE = 20


class Stage(StrEnum):
    OPEN = "open"
    DONE = "done"
    DROPPED = "dropped"


@dataclass(slots=True)
class Comment:
    body: str
    author: str = ""
    at: datetime | None = None


@dataclass(slots=True)
class Item:
    """One task. Links hold the other task's `ref` or one of its `aliases`."""

    where: str
    title: str
    ref: str = ""  # What the next export will call it; its title if the file has no ids.
    key: str = ""  # What people call it, such as ENG-42.
    aliases: list[str] = field(default_factory=list)
    section: str = ""  # The parent or heading that it is under, which tells tasks of one title apart.
    description: str = ""
    status: str = ""
    stage: Stage = Stage.OPEN
    archived: bool = False
    priority: str | None = None
    labels: list[str] = field(default_factory=list)
    assignees: list[str] = field(default_factory=list)
    due: date | datetime | None = None
    estimate_minutes: int | None = None
    project: str = ""
    sprint: str = ""
    created_at: datetime | None = None
    closed_at: datetime | None = None
    parent: str = ""
    children: list[str] = field(default_factory=list)
    blocked_by: list[str] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)  # Facts with no field of their own in Dibs.

    def add_section(self, heading: str, text: str) -> None:
        if text.strip():
            self.description = f"{self.description}\n\n### {heading}\n\n{text}".lstrip("\n")

    def text_length(self) -> int:
        names = (self.title, self.ref, self.section, self.status, self.project, self.sprint, self.parent)
        lists = (*self.labels, *self.assignees, *self.blocked_by, *self.details, *self.details.values())
        return len(self.description) + sum(map(len, (*names, *lists, *(comment.body for comment in self.comments))))


@dataclass
class Backlog:
    file_size: int
    source: str = ""
    title: str = ""  # A plan's first heading.
    items: list[Item] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    skipped: int = 0
    assumed_zone: str | None = None  # Set if a due time named none.
    sprint_dates: dict[str, tuple[date | None, date | None]] = field(default_factory=dict)
    databases: dict[str, bool] = field(default_factory=dict)  # Those in a Notion zip, and which were read.
    repositories: dict[str, str] = field(default_factory=dict)  # Addresses, by project name.
    text_length: int = 0

    @property
    def reuses_ids(self) -> bool:
        """Whether an unrelated file is likely to number its tasks the same way."""
        return self.source in (*PLAIN_TABLES, MARKDOWN, "Task Master", "Backlog.md")

    def add(self, item: Item) -> None:
        if len(self.items) >= MAX_TASKS:
            raise too_many_tasks()
        # A file can state a long text once, such as a label's name, and refer to it from every task.
        self.text_length += item.text_length()
        if self.text_length > MEGABYTE + _MAX_TEXT_PER_FILE_BYTE * self.file_size:
            message = f"The file's tasks repeat so much text that they pass {_MAX_TEXT_PER_FILE_BYTE} times its size."
            raise unreadable(message, "Shorten the names or texts that many tasks share.")
        self.items.append(item)

    def warn(self, where: str, message: str) -> None:
        self.warnings.append(f"{where[:1].upper()}{where[1:]}: {message}")

    def skip(self, where: str, reason: str) -> None:
        self.skipped += 1
        self.warn(where, f"skipped, because {reason}.")

    def keep_as_detail(self, item: Item, name: str, value: str, expected: str) -> None:
        """An odd value is no reason to refuse the file, nor to lose the value."""
        item.details[name] = value
        self.warn(item.where, f"{name} {quoted(value)} is not {expected}, so it is kept in the description.")


def quoted(value: str) -> str:
    return f'"{value}"' if len(value) <= 60 else f'"{value[:59]}…"'
