"""Which tasks of an earlier import are the ones in this file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime, timedelta
from difflib import SequenceMatcher

from app.core.ids import new_id, task_id, task_number
from app.core.replies import iso
from app.db.tables.base import Json
from app.db.tables.transfer import Origin
from app.db.transactions import Reading
from app.transfer.backlog import MARKDOWN, Backlog, Stage
from app.transfer.drafts import Draft
from app.transfer.origins import remembered

# The same time, exported once without a zone and once with one.
_ZONES_APART = timedelta(hours=14)
_BY_TITLE = "title:"
_CONTENT = ("project", "created", "description")
# What tells tasks of one title apart, the surest first.
_TELLING_FIELDS = (
    ("project", "created", "section", "description", "status", "due_at", "priority", "labels", "sprint"),
    ("project", "created", "section", "description", "due_at", "sprint"),
    ("project", "created", "section", "description"),
    ("project", "created", "section"),
    ("project", "description", "status"),
    ("project", "description"),
    ("project", "status"),
    ("project",),
    ("section",),
    (),
)
_MAX_COMPARISONS = 10_000
_SIMILAR = 0.75
_CREATED = "SELECT number, created_at FROM tasks WHERE workspace_id = %(ws)s AND number = ANY(%(numbers)s::int[])"

_Allowed = Callable[[Draft, Json], bool]


@dataclass(frozen=True, slots=True)
class _Created:
    number: int
    created_at: datetime


def own_tasks(r: Reading, drafts: list[Draft], earlier: list[Origin]) -> dict[str, int]:
    """The rows of a CSV that this workspace exported, by ref. Each has a task's id and its exact creation time."""
    named = {number: draft for draft in drafts if draft.item.created_at and (number := task_number(draft.item.key))}
    imported = {(origin.task, origin.ref) for origin in earlier}
    named = {n: d for n, d in named.items() if d.item.key == task_id(n) and (n, d.item.ref) not in imported}
    tasks = r.all(_Created, _CREATED, numbers=list(named)) if named else []
    return {
        named[task.number].item.ref: task.number
        for task in tasks
        if iso(task.created_at) == named[task.number].facts["created"]
    }


class Matches:
    """`origins` has the earlier task of each item that has one, by the item's ref."""

    def __init__(self, backlog: Backlog, drafts: list[Draft], earlier: list[Origin]) -> None:
        self.origins: dict[str, Origin] = {}
        self.plan_tasks: list[Origin] = []  # For a Markdown plan, all that it has brought before.
        self.plan_id: str | None = None
        self._backlog = backlog
        self._taken: set[int] = set()
        if backlog.source == MARKDOWN:
            self.plan_tasks = _same_plan(backlog, drafts, earlier)
            self.plan_id = self.plan_tasks[0].fields.get("plan") if self.plan_tasks else new_id("plan")
            self._match_in_plan(drafts)
            self._match_reworded(drafts)
        else:
            likeliest = _related_imports(backlog, drafts, earlier)
            self._match_by_id([draft for draft in drafts if not draft.item.ref.startswith(_BY_TITLE)], likeliest)
            without_id = [origin for origin in likeliest if origin.ref.startswith(_BY_TITLE)]
            self._match_by_title([draft for draft in drafts if draft.item.ref.startswith(_BY_TITLE)], without_id)

    def gone_from_plan(self) -> list[Origin]:
        return [origin for origin in self.plan_tasks if origin.task not in self._taken]

    def _match_by_id(self, drafts: list[Draft], origins: list[Origin]) -> None:
        if self._backlog.reuses_ids:
            # A sheet's ids are often its row numbers, which sorting or inserting a row gives to other tasks.
            old_refs = {origin.ref for origin in origins}
            with_old_id = [draft for draft in drafts if draft.item.ref in old_refs]
            self._pair(drafts, origins, lambda ref, fields: (ref, _values(fields, _CONTENT)))
            self._pair(with_old_id, origins, lambda _, fields: _values(fields, _CONTENT))
            self._pair(drafts, origins, lambda ref, fields: (ref, _title(fields)))
            new_refs = {draft.item.ref for draft in drafts}
            self._match_by_title(drafts, [origin for origin in origins if origin.ref in new_refs])
            self._match_by_title(with_old_id, origins)
        self._pair(drafts, origins, lambda ref, _: ref)

    def _match_in_plan(self, drafts: list[Draft]) -> None:
        """A title that repeats, such as "Write the tests", is another task under another parent."""
        now = Counter(draft.item.title.casefold() for draft in drafts)
        earlier = Counter(_title(origin.fields) for origin in self.plan_tasks)

        def allowed(draft: Draft, fields: Json) -> bool:
            if now[_title(fields)] == earlier[_title(fields)] == 1:
                return True
            return _similarity(draft.item.section, fields.get("section", "")) >= _SIMILAR

        self._match_by_title(drafts, self.plan_tasks, allowed)

    def _match_by_title(self, drafts: list[Draft], origins: list[Origin], allowed: _Allowed | None = None) -> None:
        for names in _TELLING_FIELDS:

            def key(_ref: str, fields: Json, names: tuple[str, ...] = names) -> Hashable:
                return _values(fields, names)

            self._pair(drafts, origins, key, allowed or _could_be_same)

    def _match_reworded(self, drafts: list[Draft]) -> None:
        """A task of a plan whose title has changed. A finished task is never taken for an unfinished one."""
        new = [draft for draft in drafts if draft.item.ref not in self.origins]
        gone = self.gone_from_plan()
        if len(new) * len(gone) > _MAX_COMPARISONS:
            return
        kept = [draft for draft in drafts if draft.item.ref in self.origins and draft.item.key]
        numbers_hold = len(kept) > len(new) and all(
            self.origins[draft.item.ref].fields.get("source_key") == draft.item.key for draft in kept
        )
        scored = [
            (score, draft, origin)
            for draft in new
            for origin in gone
            if (draft.item.stage is not Stage.OPEN or str(origin.fields.get("status")).startswith(Stage.OPEN))
            and (score := _rewording_score(_fields(draft), origin.fields, numbers_hold)) >= _SIMILAR
        ]
        for _, draft, origin in sorted(scored, key=lambda each: -each[0]):
            if draft.item.ref not in self.origins and origin.task not in self._taken:
                self._take(draft, origin)

    def _pair(
        self,
        drafts: list[Draft],
        origins: list[Origin],
        key: Callable[[str, Json], Hashable],
        allowed: _Allowed = lambda *_: True,
    ) -> None:
        """Pair those of the rest that have the same key, in order."""
        waiting: dict[Hashable, list[Origin]] = defaultdict(list)
        for origin in reversed(origins):
            if origin.task not in self._taken:
                waiting[key(origin.ref, origin.fields)].append(origin)
        for draft in drafts if waiting else []:
            if draft.item.ref not in self.origins:
                candidates = waiting.get(key(draft.item.ref, _fields(draft)))
                if candidates and allowed(draft, candidates[-1].fields):
                    self._take(draft, candidates.pop())

    def _take(self, draft: Draft, origin: Origin) -> None:
        self.origins[draft.item.ref] = origin
        self._taken.add(origin.task)


def _fields(draft: Draft) -> Json:
    """As the task's origin would have them."""
    return remembered(draft.columns) | draft.facts


def _title(fields: Json) -> str:
    return str(fields["title"]).casefold()


def _values(fields: Json, names: tuple[str, ...]) -> tuple[str, ...]:
    return _title(fields), *(str(fields.get(name) or "") for name in names)


def _same_age(draft: Draft, earlier: Json) -> bool | None:
    if not (draft.item.created_at and earlier.get("created")):
        return None
    return abs(draft.item.created_at - datetime.fromisoformat(str(earlier["created"]))) <= _ZONES_APART


def _could_be_same(draft: Draft, earlier: Json) -> bool:
    return _in_same_project(draft, earlier) and _same_age(draft, earlier) is not False


def _in_same_project(draft: Draft, earlier: Json) -> bool:
    return not draft.item.project or earlier.get("project") in (None, draft.facts["project"])


def _related_imports(backlog: Backlog, drafts: list[Draft], earlier: list[Origin]) -> list[Origin]:
    """The tasks of the earlier imports that this file continues, those of the likeliest import first.

    Unrelated backlogs share ids: every Task Master file has a task 1. So an earlier import counts only if at
    least half of the tasks whose ids it shares with this file look the same.
    """
    by_ref = {draft.item.ref: draft for draft in drafts}
    by_title: dict[str, dict[str, Draft]] = defaultdict(dict)
    for draft in drafts:
        by_title[draft.item.title.casefold()][draft.facts["project"]] = draft
    shared: dict[datetime, list[tuple[Origin, bool]]] = defaultdict(list)
    renumbered: dict[datetime, list[Origin]] = defaultdict(list)
    for origin in earlier:
        same_title = by_title.get(_title(origin.fields), {})
        if origin.ref.startswith(_BY_TITLE) and same_title:
            other = same_title.get(origin.fields.get("project", "")) or next(iter(same_title.values()))
            # Of several rows with this title, any may be the one.
            is_repeated = f"{_BY_TITLE}{_title(origin.fields)}\n2" in by_ref
            is_alike = _in_same_project(other, origin.fields) if is_repeated else _could_be_same(other, origin.fields)
            shared[origin.first_imported_at].append((origin, is_alike))
        elif origin.ref in by_ref:
            is_alike = bool(same_title and backlog.reuses_ids) or _looks_same(
                by_ref[origin.ref], origin.fields, backlog
            )
            shared[origin.first_imported_at].append((origin, is_alike))
        elif same_title and backlog.reuses_ids:
            renumbered[origin.first_imported_at].append(origin)
    likeness = {moment: sum(is_alike for _, is_alike in group) / len(group) for moment, group in shared.items()}
    related = sorted((moment for moment in shared if likeness[moment] >= 0.5), key=lambda moment: -likeness[moment])
    return [origin for moment in related for origin in (*(each for each, _ in shared[moment]), *renumbered[moment])]


def _looks_same(draft: Draft, earlier: Json, backlog: Backlog) -> bool:
    if draft.item.title.casefold() == _title(earlier):
        return True
    # Two sheets made on one day both have a row 1. Two Jira sites both have a KAN-1, and two repositories a #1.
    is_unique_id = backlog.source == "Trello" or (backlog.source == "GitHub" and "/" in draft.item.ref)
    return is_unique_id or (bool(_same_age(draft, earlier)) and not backlog.reuses_ids)


def _same_plan(backlog: Backlog, drafts: list[Draft], earlier: list[Origin]) -> list[Origin]:
    """Many plans have a task "Run the tests". The same plan shares half its titles, or more if retitled."""
    titles = {draft.item.title.casefold() for draft in drafts}
    plans: dict[str, list[Origin]] = defaultdict(list)
    for origin in earlier:
        plans[str(origin.fields.get("plan"))].append(origin)

    def margin(origins: list[Origin]) -> float:
        old_titles = {_title(origin.fields) for origin in origins}
        shared, sizes = len(titles & old_titles), (len(titles), len(old_titles))
        if not any(_in_same_project(drafts[0], origin.fields) for origin in origins):
            return -1
        if any(origin.fields.get("heading", "") == backlog.title for origin in origins):
            return shared / min(sizes) + shared / max(sizes) / 100 - 0.5
        return shared / max(sizes) - 0.75

    best = max(plans.values(), key=margin, default=[])
    return best if best and margin(best) >= 0 else []


def _similarity(one: str, other: str) -> float:
    """From 0 to 1. Whole words are compared, which is quick and keeps "sign-in" apart from "sign-out"."""
    return SequenceMatcher(None, one.split()[:40], other.split()[:40]).ratio()


def _rewording_score(now: Json, earlier: Json, numbers_hold: bool) -> float:
    """How alike the titles are, and more for each other sign that the task is the same."""
    if _title(now) == _title(earlier):
        return 0  # It was already judged to be another task.
    score = _similarity(_title(now), _title(earlier))
    if now.get("source_key") and now.get("source_key") == earlier.get("source_key"):
        score += _SIMILAR if numbers_hold else 0.15
    if now.get("description") and now.get("description") == earlier.get("description"):
        score += 0.4
    return score + (0.15 if _title(earlier) in _title(now) or _title(now) in _title(earlier) else 0)
