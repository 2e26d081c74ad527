"""What importing a file would change. A preview and an import make the same plan; only the import writes it."""

from collections import defaultdict
from dataclasses import dataclass, field

from app.core.ids import task_id
from app.db.tables.base import Json
from app.db.tables.tasks import Task
from app.db.tables.transfer import Origin
from app.db.transactions import Reading
from app.tasks.rules.loading import TASK
from app.transfer import links, origins
from app.transfer.backlog import PLAIN_TABLES, Backlog, Comment
from app.transfer.drafts import Draft
from app.transfer.edit_rights import EditRights
from app.transfer.groups import Groups
from app.transfer.links import Kind, Link
from app.transfer.mapping import SKIP, Mapping
from app.transfer.matching import Matches, own_tasks
from app.transfer.options import Options
from app.transfer.report import Report

_NUMBERED = f"{TASK} WHERE t.workspace_id = %(ws)s AND t.number = ANY(%(numbers)s::int[])"
_LISTED = 20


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
    def parent(self) -> int | None:
        return next((link.other for link in self.links if link.kind is Kind.PARENT), None)

    @property
    def changes(self) -> bool:
        return bool(self.columns or self.comments or self.links)


class Plan:
    def __init__(self, r: Reading, backlog: Backlog, drafts: list[Draft], options: Options) -> None:
        self._r, self.backlog = r, backlog
        self.mapping = Mapping(r, backlog, options)
        self.groups = Groups(r, backlog)
        self.rights = EditRights(r)
        earlier = origins.load(r, origins.family(backlog))
        own = own_tasks(r, drafts, earlier) if backlog.source in PLAIN_TABLES else {}
        drafts = [draft for draft in drafts if draft.item.ref not in own]
        self._matches = Matches(backlog, drafts, earlier)
        if gone := [task_id(origin.task) for origin in self._matches.gone_from_plan()]:
            listed = ", ".join(gone[:_LISTED]) + (" and others" if len(gone) > _LISTED else "")
            backlog.warnings.append(f"No longer in the plan, and left on the board: {listed}.")
        self.entries: dict[int, Entry] = {}
        self.new: list[Entry] = []
        for draft in drafts:
            if self.mapping.target(draft.item).state != SKIP:
                origin = self._matches.origins.get(draft.item.ref)
                entry = self._known(draft, origin) if origin else self._new(draft)
                self.entries[entry.number] = entry
        items = {number: entry.draft.item for number, entry in self.entries.items()}
        exported = [Origin(task=number, ref=ref, aliases=[]) for ref, number in own.items()]
        for link in links.resolve(backlog, items, exported if backlog.reuses_ids else earlier):
            entry = self.entries[link.task]
            if not entry.origin or link.name not in entry.origin.extras:
                entry.links.append(link)
        self.known = self._merge([entry for entry in self.entries.values() if entry.origin and entry.changes])
        self._skip_loops()
        self._inherit_projects()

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
        """A project, sprint or status is looked up only if the file changed it: the board may have renamed it."""
        item, facts, columns = draft.item, draft.facts, dict(draft.columns)
        if facts["project"] != earlier.get("project"):
            columns["project_id"] = self.groups.project(item.project)
        if facts["sprint"] != earlier.get("sprint"):
            columns["sprint_id"] = self.groups.sprint(item.sprint)
        moved = facts["status"] != earlier.get("status") and (item.status or item.stage != "open" or not earlier)
        if moved or self.mapping.was_chosen(item):
            columns["state"], columns["column_id"], _ = self.mapping.target(item)
        return columns | {"archived_at": self._r.now if item.archived else None}

    def _new(self, draft: Draft) -> Entry:
        facts = draft.facts
        columns = self._wanted(draft, {})
        fields = origins.remembered(columns) | {name: text for name, text in facts.items() if text}
        if self._matches.plan_id:
            fields["plan"] = self._matches.plan_id
        entry = Entry(self._r.workspace.last_task + len(self.new) + 1, draft, None, columns, fields, draft.comments)
        self.new.append(entry)
        return entry

    def _known(self, draft: Draft, origin: Origin) -> Entry:
        facts = draft.facts
        wanted = self._wanted(draft, origin.fields)
        if not draft.item.description and origin.fields.get("description"):
            wanted["description"] = None  # Details alone must not replace a description that a fuller file gave.
        offered = origins.remembered(wanted)
        changed = [column for group in origins.differing(offered, origin.fields) for column in group]
        fields = origin.fields | {column: offered.get(column) for column in changed}
        fields |= {name: text for name, text in facts.items() if text and (name != "status" or "state" in wanted)}
        comments = {name: comment for name, comment in draft.comments.items() if name not in origin.extras}
        return Entry(origin.task, draft, origin, {column: wanted[column] for column in changed}, fields, comments)

    def _merge(self, entries: list[Entry]) -> list[Entry]:
        """Keep only the changes to what nobody has edited here. A task that must be left alone is dropped."""
        tasks = {
            task.number: task for task in self._r.all(Task, _NUMBERED, numbers=[entry.number for entry in entries])
        }
        columns = {column["id"] for column in self._r.workspace.columns}
        merged = []
        for entry in entries:
            task = entry.task = tasks[entry.number]
            current, last = origins.remembered(vars(task)), entry.origin.fields if entry.origin else {}
            if last.get("column_id") not in columns:  # Removing a column moves its tasks, and nobody chose where.
                last = last | {"column_id": task.column_id}
            kept = [
                group
                for group in origins.differing(origins.remembered(entry.columns), current)
                if origins.same(group, current, last) and not (group[0] == "state" and task.fencing)
            ]
            entry.columns = {column: entry.columns[column] for group in kept for column in group}
            entry.links = [link for link in entry.links if _is_missing(link, task)]
            why_not = self.rights.why_not(task, entry.columns, relinks=bool(entry.links)) if entry.changes else None
            if why_not:
                self.backlog.warn(entry.draft.item.where, f"{task_id(task.number)} is left as it is. {why_not}")
            else:
                merged.append(entry)
        return merged

    def _inherit_projects(self) -> None:
        """A new subtask that names no project takes its parent's."""
        subtasks: dict[int, list[Entry]] = defaultdict(list)
        for entry in self.new:
            if entry.parent and not entry.columns.get("project_id"):
                subtasks[entry.parent].append(entry)
        on_board = [number for number in subtasks if number <= self._r.workspace.last_task]
        projects = {task.number: task.project_id for task in self._r.all(Task, _NUMBERED, numbers=on_board)}
        projects |= {e.number: e.columns["project_id"] for e in (*self.new, *self.known) if e.columns.get("project_id")}
        parents = list(projects)
        while parents:
            parent = parents.pop()
            for entry in subtasks.pop(parent, []):
                projects[entry.number] = entry.columns["project_id"] = entry.fields["project_id"] = projects[parent]
                parents.append(entry.number)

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
