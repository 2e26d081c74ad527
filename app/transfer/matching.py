"""Which tasks of an earlier import are the ones in this file."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from difflib import SequenceMatcher

from app.core.ids import new_id, task_id, task_number
from app.core.replies import iso
from app.db.tables.base import Json
from app.db.tables.transfer import Origin
from app.db.transactions import Reading
from app.transfer.backlog import MARKDOWN, Backlog, Stage
from app.transfer.drafts import Draft
from app.transfer.earlier_imports import BY_TITLE, could_be_same, related_imports, same_plan, title_key
from app.transfer.origins import remembered

_CONTENT = ("project", "created", "description")
# What tells tasks of one title apart, the surest first.
_DISTINGUISHING_FIELDS = (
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
            self.plan_tasks = same_plan(backlog, drafts, earlier)
            self.plan_id = self.plan_tasks[0].fields.get("plan") if self.plan_tasks else new_id("plan")
            self._match_in_plan(drafts)
            self._match_reworded(drafts)
        else:
            likeliest = related_imports(backlog, drafts, earlier)
            self._match_by_id([draft for draft in drafts if not draft.item.ref.startswith(BY_TITLE)], likeliest)
            without_id = [origin for origin in likeliest if origin.ref.startswith(BY_TITLE)]
            self._match_by_title([draft for draft in drafts if draft.item.ref.startswith(BY_TITLE)], without_id)

    def gone_from_plan(self) -> list[Origin]:
        return [origin for origin in self.plan_tasks if origin.task not in self._taken]

    def _match_by_id(self, drafts: list[Draft], origins: list[Origin]) -> None:
        if self._backlog.reuses_ids:
            # A sheet's ids are often its row numbers, which sorting or inserting a row gives to other tasks.
            old_refs = {origin.ref for origin in origins}
            with_old_id = [draft for draft in drafts if draft.item.ref in old_refs]
            self._pair(drafts, origins, lambda ref, fields: (ref, _values(fields, _CONTENT)))
            self._pair(with_old_id, origins, lambda _, fields: _values(fields, _CONTENT))
            self._pair(drafts, origins, lambda ref, fields: (ref, title_key(fields)))
            new_refs = {draft.item.ref for draft in drafts}
            self._match_by_title(drafts, [origin for origin in origins if origin.ref in new_refs])
            self._match_by_title(with_old_id, origins)
        self._pair(drafts, origins, lambda ref, _: ref)

    def _match_in_plan(self, drafts: list[Draft]) -> None:
        """A title that repeats, such as "Write the tests", is another task under another parent."""
        now = Counter(draft.item.title.casefold() for draft in drafts)
        earlier = Counter(title_key(origin.fields) for origin in self.plan_tasks)

        def allowed(draft: Draft, fields: Json) -> bool:
            if now[title_key(fields)] == earlier[title_key(fields)] == 1:
                return True
            return _similarity(draft.item.section, fields.get("section", "")) >= _SIMILAR

        self._match_by_title(drafts, self.plan_tasks, allowed)

    def _match_by_title(self, drafts: list[Draft], origins: list[Origin], allowed: _Allowed | None = None) -> None:
        for names in _DISTINGUISHING_FIELDS:

            def key(_ref: str, fields: Json, names: tuple[str, ...] = names) -> Hashable:
                return _values(fields, names)

            self._pair(drafts, origins, key, allowed or could_be_same)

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


def _values(fields: Json, names: tuple[str, ...]) -> tuple[str, ...]:
    return title_key(fields), *(str(fields.get(name) or "") for name in names)


def _similarity(one: str, other: str) -> float:
    """From 0 to 1. Whole words are compared, which is quick and keeps "sign-in" apart from "sign-out"."""
    return SequenceMatcher(None, one.split()[:40], other.split()[:40]).ratio()


def _rewording_score(now: Json, earlier: Json, numbers_hold: bool) -> float:
    """How alike the titles are, and more for each other sign that the task is the same."""
    if title_key(now) == title_key(earlier):
        return 0  # It was already judged to be another task.
    score = _similarity(title_key(now), title_key(earlier))
    if now.get("source_key") and now.get("source_key") == earlier.get("source_key"):
        score += _SIMILAR if numbers_hold else 0.15
    if now.get("description") and now.get("description") == earlier.get("description"):
        score += 0.4
    return score + (0.15 if title_key(earlier) in title_key(now) or title_key(now) in title_key(earlier) else 0)
