"""What importing a file would change. A preview and an import make the same plan; only the import writes it."""

from dataclasses import dataclass, field

from app.core.ids import task_id
from app.db.tables.base import Json
from app.db.tables.tasks import Task
from app.db.tables.transfer import Origin
from app.db.transactions import Reading
from app.tasks.rules.loading import TASK
from app.transfer import links, origins
from app.transfer.backlog import Backlog, Comment
from app.transfer.drafts import Draft
from app.transfer.fence import Fence
from app.transfer.groups import Groups
from app.transfer.links import Kind, Link
from app.transfer.mapping import SKIP, Mapping
from app.transfer.report import Report

_NUMBERED = f"{TASK} WHERE t.workspace_id = %(ws)s AND t.number = ANY(%(numbers)s::int[])"


@dataclass(slots=True)
class Entry:
    """One task of the file. Without an origin it is new."""

    number: int
    draft: Draft
    origin: Origin | None
    columns: Json
    """The values to write."""
    fields: Json
    """What its origin will say."""
    comments: dict[str, Comment]
    links: list[Link] = field(default_factory=list)
    task: Task | None = None

    @property
    def changes(self) -> bool:
        return bool(self.columns or self.comments or self.links)


class Plan:
    def __init__(self, r: Reading, backlog: Backlog, drafts: list[Draft], chosen: dict[str, str]) -> None:
        self._r, self.backlog = r, backlog
        self.mapping = Mapping(r, backlog.items, chosen)
        self.groups = Groups(r, backlog)
        self.fence = Fence(r)
        earlier = origins.load(r, origins.family(backlog))
        matched = origins.match(backlog, earlier)
        self.entries: dict[int, Entry] = {}
        self.new: list[Entry] = []
        for draft in drafts:
            if self.mapping.target(draft.item).state != SKIP:
                origin = matched.get(draft.item.ref)
                entry = self._known(draft, origin) if origin else self._new(draft)
                self.entries[entry.number] = entry
        items = {number: entry.draft.item for number, entry in self.entries.items()}
        for link in links.resolve(backlog, items, [] if backlog.reuses_ids else earlier):
            entry = self.entries[link.task]
            if not entry.origin or link.name not in entry.origin.extras:
                entry.links.append(link)
        self.known = self._merge([entry for entry in self.entries.values() if entry.origin and entry.changes])
        self._skip_loops()

    def placed(self) -> list[Json]:
        return [entry.columns for entry in (*self.new, *self.known)]

    def report(self) -> Report:
        backlog, changed = self.backlog, [*self.new, *self.known]
        updated = sum(entry.changes for entry in self.known)
        kinds = [link.kind for entry in changed for link in entry.links]
        zone = backlog.assumed_zone
        return Report(
            backlog.source,
            created=len(self.new),
            updated=updated,
            skipped=backlog.skipped + len(backlog.items) - len(self.new) - updated,
            warnings=backlog.warnings + ([f"Due times name no zone, and are read as {zone}."] if zone else []),
            left_out=backlog.left_out,
            added={
                "projects": len(self.groups.new_projects),
                "sprints": len(self.groups.new_sprints),
                "subtasks": kinds.count(Kind.PARENT),
                "blockers": kinds.count(Kind.BLOCKER),
                "comments": sum(len(entry.comments) for entry in changed),
                "archived tasks": sum(bool(entry.columns.get("archived_at")) for entry in changed),
            },
            statuses=self.mapping.describe(),
            databases=backlog.databases,
        )

    def _wanted(self, draft: Draft, earlier: Json) -> Json:
        """A project, sprint or status is looked up only if it is news, since the board may have renamed it."""
        item, said, columns = draft.item, draft.facts, dict(draft.columns)
        if said["project"] != earlier.get("project"):
            columns["project_id"] = self.groups.project(item.project)
        if said["sprint"] != earlier.get("sprint"):
            columns["sprint_id"] = self.groups.sprint(item.sprint)
        moved = said["status"] != earlier.get("status") and (item.status or item.stage != "open" or not earlier)
        if moved or self.mapping.was_chosen(item):
            columns["state"], columns["column_id"], _ = self.mapping.target(item)
        return columns | {"archived_at": self._r.now if item.archived else None}

    def _new(self, draft: Draft) -> Entry:
        said = draft.facts
        columns = self._wanted(draft, {})
        fields = origins.remembered(columns) | {name: text for name, text in said.items() if text}
        entry = Entry(self._r.workspace.last_task + len(self.new) + 1, draft, None, columns, fields, draft.comments)
        self.new.append(entry)
        return entry

    def _known(self, draft: Draft, origin: Origin) -> Entry:
        said = draft.facts
        wanted = self._wanted(draft, origin.fields)
        if not draft.item.description and origin.fields.get("description"):
            wanted["description"] = None  # Details alone must not replace a description that a fuller file gave.
        offered = origins.remembered(wanted)
        news = [column for group in origins.differing(offered, origin.fields) for column in group]
        fields = origin.fields | {column: offered.get(column) for column in news}
        fields |= {name: text for name, text in said.items() if text and (name != "status" or "state" in wanted)}
        comments = {name: comment for name, comment in draft.comments.items() if name not in origin.extras}
        return Entry(origin.task, draft, origin, {column: wanted[column] for column in news}, fields, comments)

    def _merge(self, entries: list[Entry]) -> list[Entry]:
        """Keep only the changes to what nobody has edited here. A task that must be left alone is dropped."""
        tasks = {
            task.number: task for task in self._r.all(Task, _NUMBERED, numbers=[entry.number for entry in entries])
        }
        merged = []
        for entry in entries:
            task = entry.task = tasks[entry.number]
            current, last = origins.remembered(vars(task)), entry.origin.fields if entry.origin else {}
            kept = [
                group
                for group in origins.differing(origins.remembered(entry.columns), current)
                if origins.same(group, current, last) and not (group[0] == "state" and task.fencing)
            ]
            entry.columns = {column: entry.columns[column] for group in kept for column in group}
            entry.links = [link for link in entry.links if _is_missing(link, task)]
            why_not = self.fence.why_not(task, entry.columns, relinks=bool(entry.links)) if entry.changes else None
            if why_not:
                self.backlog.warn(entry.draft.item.where, f"{task_id(task.number)} is left as it is. {why_not}")
            else:
                merged.append(entry)
        return merged

    def _skip_loops(self) -> None:
        entries = [entry for entry in (*self.new, *self.known) if entry.links]
        loops = links.in_loops(self._r, [link for entry in entries for link in entry.links])
        for entry in entries if loops else []:
            for link in filter(loops.__contains__, entry.links):
                other = self.entries[link.other].draft.item.where if link.other in self.entries else task_id(link.other)
                why = "would make tasks wait for each other, so that link is skipped"
                self.backlog.warn(entry.draft.item.where, f"its {link.kind.name.lower()}, {other}, {why}.")
            entry.links = [link for link in entry.links if link not in loops]


def _is_missing(link: Link, task: Task) -> bool:
    return task.parent is None if link.kind is Kind.PARENT else link.other not in task.depends_on
