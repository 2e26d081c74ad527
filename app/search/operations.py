"""Search over tasks, receipts, comments and memory."""

from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Annotated, Any

from pydantic import Field

from app.core.actors import Scope
from app.core.arguments import Reference, text
from app.core.catalogue import operation
from app.core.ids import task_id, task_number
from app.core.paging import RankedPageArgs
from app.core.replies import Reply, clip, lean
from app.db.search_index import Place, lexeme, whole_title
from app.db.transactions import Reading
from app.db.words import fold, is_unspaced, words
from app.memory.operations import memory_title, memory_url
from app.tasks.rules.loading import BRIEF
from app.tasks.rules.references import find_project

_MOST_TERMS = 16
_CANDIDATES = 300  # Only so many matches are ranked, so a word that every task has costs no more than a rare one.
_FIRST = 60  # Of many matches, the newest so many come first, and only later pages look further.
_SAME_TITLE = 5
_NEWEST = 1000
_SMALL_PROJECT = 4000
_EXCERPT = 160

# Materialized, the matches are planned as if all were wanted, which takes the word index, and read only until enough.
_ANY_AGE = "SELECT task, kind, ref FROM search_texts WHERE words @@ (SELECT %(query)s::tsquery)"
_IN_PROJECT = f"{_ANY_AGE} AND (task IN (SELECT number FROM tasks WHERE project_id = %(project)s)) IS TRUE"
_RECENT = f"""SELECT task, kind, ref FROM (
    SELECT * FROM search_texts WHERE workspace_id = %(ws)s ORDER BY task DESC LIMIT {_NEWEST}) newest
    WHERE words @@ %(query)s::tsquery"""
# A small project is quicker read whole than picked out of the matches in a large workspace.
_IS_SMALL = f"""SELECT count(*) < {_SMALL_PROJECT} FROM (
    SELECT FROM tasks WHERE project_id = %(project)s ORDER BY state LIMIT {_SMALL_PROJECT}) some_of"""
_WHOLE_PROJECT = """SELECT task, kind, ref
    FROM (SELECT number FROM tasks WHERE project_id = %(project)s ORDER BY number + 0 DESC) t,
    LATERAL (SELECT task, kind, ref, words FROM search_texts WHERE workspace_id = %(ws)s AND task = t.number OFFSET 0) s
    WHERE words @@ (SELECT %(query)s::tsquery)"""
_SHOWN = "workspace_id = %(ws)s AND trashed_at IS NULL AND (%(project)s::text IS NULL OR project_id = %(project)s)"
_TASK = "number, title, state, source_key, finished_at, archived_at"
_TASKS = f"""WITH s AS MATERIALIZED ({{}}) SELECT s.kind, s.ref, t.* FROM s,
    LATERAL (SELECT {_TASK} FROM tasks WHERE number = s.task AND {_SHOWN} LIMIT 1) t LIMIT {{}}"""
_BY_ID = f"SELECT {_TASK} FROM tasks WHERE number = %(number)s AND {_SHOWN}"
_MEMORIES = f"""WITH s AS MATERIALIZED ({_ANY_AGE}) SELECT m.* FROM s, LATERAL (
    SELECT * FROM memories WHERE id = s.ref AND workspace_id = %(ws)s
    AND (%(project)s::text IS NULL OR coalesce(project_id, %(project)s) = %(project)s) LIMIT 1) m LIMIT {_CANDIDATES}"""
_TEXTS = f"""
    SELECT 'T-' || number AS ref, concat_ws(' ', description, {", ".join(BRIEF)}) AS text
    FROM tasks WHERE workspace_id = %(ws)s AND number = ANY(%(numbers)s::int[])
    UNION ALL SELECT id, body FROM comments WHERE id = ANY(%(refs)s::text[])
    UNION ALL SELECT id, array_to_string(ARRAY(
        SELECT each #>> '{{}}' FROM jsonb_path_query(receipt - 'learnings', 'strict $.** ? (@.type() == "string")') each
    ), ' ') FROM runs WHERE id = ANY(%(refs)s::text[])
"""


class _InText(SimpleNamespace):
    """A task that matched beyond its title, so its result shows where."""


class Search(RankedPageArgs):
    unlisted = frozenset({"limit"})

    query: Annotated[str, text(1000)]
    project_id: Reference | None = None
    limit: int = Field(20, ge=1, le=200)


@operation(Scope.READ, "GET /search")
def search(r: Reading, args: Search) -> Reply:
    """Find tasks and memory by id or by words (or their beginnings) in tasks, receipts, comments and memory."""
    project = args.project_id and find_project(r, args.project_id).id
    terms = _terms(r, args.query)
    hits, complete = _ranked(r, args.query, terms, project, args.offset + args.limit + 1)
    hits = hits[args.offset :][: args.limit + 1]
    texts = _texts(r, [hit for hit in hits if isinstance(hit, _InText)])
    reply = args.page("results", hits, lambda hit: _show(r, hit, texts, terms))
    return reply if complete or "nextCursor" in reply else reply | {"cut": "More match. Add a word to narrow them."}


def _terms(r: Reading, query: str) -> list[str]:
    """In "how do we deploy", only "deploy" must match."""
    terms = words(query)[: _MOST_TERMS * 4]
    if len(terms) > 1:
        telling = "SELECT ARRAY(SELECT w FROM unnest(%(terms)s::text[]) w WHERE ts_lexize('english_stem', w) <> '{}')"
        kept = r.value(telling, terms=terms)
        # What is left of "IT-4" or "to do 2" would match far too much.
        terms = kept if any(not term.isdigit() for term in kept) else terms
    return terms[:_MOST_TERMS]


def _query(r: Reading, terms: list[str], *places: Place) -> str:
    def either(term: str) -> str:
        return " | ".join(lexeme(r, place, form) for place in places for form in _forms(term))

    return " & ".join(f"({either(term)})" for term in terms)


def _forms(term: str) -> list[str]:
    """A term matches the words that it begins, and its singular. One letter, or a small number, begins too many."""
    whole = len(term) < (4 if term.isdigit() else 2) and not is_unspaced(term)
    endings = (("ies", "y"), ("es", ""), ("s", "")) if len(term) > 3 else ()
    singulars = [term.removesuffix(plural) + singular for plural, singular in endings if term.endswith(plural)]
    return [term if whole else f"{term}:*", *(each for each in singulars if len(each) > 2)]


def _ranked(r: Reading, query: str, terms: list[str], project: str | None, wanted: int) -> tuple[list[Any], bool]:
    """The task with that id or title; matches in titles; memory; matches elsewhere. Also whether those are all."""
    number, phrase = task_number(query), " ".join(fold(query).split())
    by_id = [] if number is None else r.all(_BY_ID, number=number, project=project)
    found: dict[object, Any] = {task.number: task for task in by_id}
    if not terms:
        return by_id, True

    def best_first(task: Any) -> tuple[object, ...]:
        title = fold(task.title)
        exact = phrase == title or (task.source_key and phrase == fold(task.source_key))
        return not exact, phrase not in title, bool(task.archived_at), bool(task.finished_at), -task.number

    for titled in _tasks(r, _query(r, terms, Place.TITLE), project, whole_title(r, query)):
        for task in sorted(titled, key=best_first):
            found.setdefault(task.number, task)
        if len(found) >= wanted:
            return list(found.values()), False

    remembered = r.ahead(_MEMORIES, query=_query(r, terms, Place.MEMORY), project=project)
    *_, others = _tasks(r, _query(r, terms, Place.TITLE, Place.BODY), project)
    memories = sorted(remembered(), key=lambda memory: (memory.created_at, memory.id), reverse=True)
    found |= {memory.id: memory for memory in memories}
    for task in sorted(others, key=lambda task: (*best_first(task), task.kind != "task", task.ref)):
        found.setdefault(task.number, _InText(**vars(task)))
    return list(found.values()), max(len(titled), len(memories), len(others)) < _CANDIDATES


def _tasks(r: Reading, query: str, project: str | None, title: str | None = None) -> Iterator[list[Any]]:
    """All the matches that will be ranked. With a `title` and many matches, first the newest and those so titled."""

    def matches(source: str, most: int, query: str = query) -> Callable[[], list[Any]]:
        return r.ahead(_TASKS.format(source, most), query=query, project=project)

    any_age = _IN_PROJECT if project else _ANY_AGE
    if project and r.value(_IS_SMALL, project=project):
        yield matches(_WHOLE_PROJECT, _CANDIDATES)()
    elif len(few := matches(any_age, _FIRST)()) < _FIRST:
        yield few
    else:
        # The word index gives up the oldest first, and people mostly want the newest, so those are read directly.
        named = matches(any_age, _SAME_TITLE, title) if title else list
        if title and len(newest := matches(_RECENT, _FIRST)()) == _FIRST:
            yield named() + newest
        recent = matches(_RECENT, _CANDIDATES)()
        older = matches(any_age, _CANDIDATES)() if len(recent) < _CANDIDATES else []
        yield list({task.ref: task for task in named() + recent + older}.values())


def _texts(r: Reading, hits: list[Any]) -> dict[str, str]:
    numbers = [hit.number for hit in hits if hit.kind == "task"]
    refs = [hit.ref for hit in hits if hit.kind != "task"]
    return {row.ref: row.text for row in r.all(_TEXTS, numbers=numbers, refs=refs)} if hits else {}


def _show(r: Reading, hit: Any, texts: dict[str, str], terms: list[str]) -> Reply:
    if not hasattr(hit, "number"):
        return {
            "id": hit.id,
            "title": memory_title(hit),
            "url": memory_url(r, hit),
            "foundIn": hit.kind,
            "excerpt": _excerpt(hit.content, terms),
        }
    body = texts.get(hit.ref) if isinstance(hit, _InText) else None
    return lean(
        id=task_id(hit.number),
        title=hit.title,
        url=r.link(f"/tasks/{task_id(hit.number)}"),
        state=hit.state,
        sourceKey=hit.source_key,
        archived=bool(hit.archived_at) or None,
        foundIn=body and ("description" if hit.kind == "task" else hit.kind),
        excerpt=body and _excerpt(body, terms),
    )


def _excerpt(body: str, terms: list[str]) -> str:
    folded = fold(body)
    at = min((folded.find(term) for term in terms if term in folded), default=0)
    start = max(0, at * len(body) // max(1, len(folded)) - _EXCERPT // 4)  # Folding may change the length a little.
    start = body.rfind(" ", max(0, start - 20), start) + 1 or (start if start > 20 else 0)
    return clip(("…" if start else "") + " ".join(body[start : start + 4 * _EXCERPT].split()), _EXCERPT)
