"""Which earlier imports a file continues. `matching` then pairs its tasks with theirs."""

from collections import defaultdict
from datetime import datetime, timedelta

from app.db.tables.base import Json
from app.db.tables.transfer import Origin
from app.transfer.backlog import Backlog
from app.transfer.drafts import Draft

# The same time, exported once without a zone and once with one.
_ZONES_APART = timedelta(hours=14)
BY_TITLE = "title:"


def title_key(fields: Json) -> str:
    return str(fields["title"]).casefold()


def _same_age(draft: Draft, earlier: Json) -> bool | None:
    if not (draft.item.created_at and earlier.get("created")):
        return None
    return abs(draft.item.created_at - datetime.fromisoformat(str(earlier["created"]))) <= _ZONES_APART


def could_be_same(draft: Draft, earlier: Json) -> bool:
    return _in_same_project(draft, earlier) and _same_age(draft, earlier) is not False


def _in_same_project(draft: Draft, earlier: Json) -> bool:
    return not draft.item.project or earlier.get("project") in (None, draft.facts["project"])


def related_imports(backlog: Backlog, drafts: list[Draft], earlier: list[Origin]) -> list[Origin]:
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
        same_title = by_title.get(title_key(origin.fields), {})
        if origin.ref.startswith(BY_TITLE) and same_title:
            other = same_title.get(origin.fields.get("project", "")) or next(iter(same_title.values()))
            # Of several rows with this title, any may be the one.
            is_repeated = f"{BY_TITLE}{title_key(origin.fields)}\n2" in by_ref
            is_alike = _in_same_project(other, origin.fields) if is_repeated else could_be_same(other, origin.fields)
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
    if draft.item.title.casefold() == title_key(earlier):
        return True
    # Two sheets made on one day both have a row 1. Two Jira sites both have a KAN-1, and two repositories a #1.
    is_unique_id = backlog.source == "Trello" or (backlog.source == "GitHub" and "/" in draft.item.ref)
    return is_unique_id or (bool(_same_age(draft, earlier)) and not backlog.reuses_ids)


def same_plan(backlog: Backlog, drafts: list[Draft], earlier: list[Origin]) -> list[Origin]:
    """Many plans have a task "Run the tests". The same plan shares half its titles, or more if retitled."""
    titles = {draft.item.title.casefold() for draft in drafts}
    plans: dict[str, list[Origin]] = defaultdict(list)
    for origin in earlier:
        plans[str(origin.fields.get("plan"))].append(origin)

    def margin(origins: list[Origin]) -> float:
        old_titles = {title_key(origin.fields) for origin in origins}
        shared, sizes = len(titles & old_titles), (len(titles), len(old_titles))
        if not any(_in_same_project(drafts[0], origin.fields) for origin in origins):
            return -1
        if any(origin.fields.get("heading", "") == backlog.title for origin in origins):
            return shared / min(sizes) + shared / max(sizes) / 100 - 0.5
        return shared / max(sizes) - 0.75

    best = max(plans.values(), key=margin, default=[])
    return best if best and margin(best) >= 0 else []
