"""Every task that matches, newest first, read only as far as it is asked for."""

from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from datetime import datetime

from app.db.enums import State
from app.db.transactions import Reading

BATCH = 60
# These choose the quickest way to the same results.
_FEW = 300
_NEWEST = 1000
_MANY = 20_000
_TERMS_COUNTED = 6


@dataclass(slots=True)
class Match:
    number: int
    title: str
    state: State
    source_key: str | None
    finished_at: datetime | None
    archived_at: datetime | None


@dataclass(frozen=True, slots=True)
class Wanted:
    queries: list[str]
    """Each must match one of the task's texts, though not all the same one."""
    unless: str | None
    """A query that the task's own text must not match."""
    project: str | None


@dataclass(frozen=True, slots=True)
class Matches:
    tasks: Iterator[Match]
    are_fewer_than: Callable[[int], bool]
    """True only if the word index alone shows it, before any task is read."""


@dataclass(frozen=True, slots=True)
class _Texts:
    tasks: list[int]


_MATCH = """SELECT number, title, state, source_key, finished_at, archived_at FROM tasks
    WHERE workspace_id = %(ws)s AND number = {} AND trashed_at IS NULL
    AND (%(project)s::text IS NULL OR (project_id = %(project)s) IS TRUE)"""
# IS TRUE and OFFSET 0 keep each of these a lookup of one task's rows, whatever the planner makes of the words.
_TEXT_WITH = (
    "SELECT FROM search_texts WHERE workspace_id = %(ws)s AND task = n AND {} AND (words @@ {}) IS TRUE OFFSET 0"
)
_THOSE_THAT_MATCH = f"""SELECT t.* FROM (
    SELECT n FROM {{candidates}} WHERE NOT EXISTS (
        SELECT FROM unnest((SELECT %(queries)s::text[]::tsquery[])) query
        WHERE NOT EXISTS ({_TEXT_WITH.format("true", "query")}) OFFSET 0) OFFSET 0) matched,
    LATERAL ({_MATCH.format("n")} AND (%(unless)s::text IS NULL OR NOT EXISTS (
        {_TEXT_WITH.format("ref = 'T-' || n", "(SELECT %(unless)s::text::tsquery)")})) OFFSET 0) t LIMIT {BATCH}"""
_MATCHES_IN_LIST = _THOSE_THAT_MATCH.format(candidates="unnest((SELECT %(numbers)s::text::int[])) n")
# One pass over these tasks' texts applies the first query, which is quicker than a lookup for each task.
_MATCHES_IN_RANGE = _THOSE_THAT_MATCH.format(
    candidates="""(SELECT DISTINCT task AS n FROM search_texts
        WHERE workspace_id = %(ws)s AND task BETWEEN (SELECT %(oldest)s::int) AND (SELECT %(newest)s::int)
        AND (words @@ (SELECT %(first)s::text::tsquery)) IS TRUE ORDER BY task DESC OFFSET 0) candidates"""
)
# Materialized, the matches are planned as if all were wanted, which takes the word index, and read only until enough.
_WITH_WORD = """WITH s AS MATERIALIZED (SELECT task FROM search_texts WHERE words @@ (SELECT %(query)s::tsquery))
    SELECT ARRAY(SELECT task FROM s LIMIT (SELECT %(most)s::int)) AS tasks"""
_NEWEST_IN_PROJECT = f"""SELECT number FROM tasks WHERE project_id = %(project)s AND number + 0 < %(below)s
    ORDER BY number + 0 DESC LIMIT {_NEWEST}"""


def with_number(r: Reading, number: int, project: str | None) -> list[Match]:
    return r.all(Match, _MATCH.format("%(number)s"), number=number, project=project)


def matches(r: Reading, wanted: Wanted, below: int, passed: Set[int]) -> Matches:
    """Of the tasks whose numbers are below that one. Those in `passed` are known not to match.

    Its first look at the word index is queued at once, so that several share a round trip.
    """
    newest: Sequence[int] = range(below - 1, 0, -1)[:_NEWEST]
    if wanted.project:
        newest = r.values(int, _NEWEST_IN_PROJECT, project=wanted.project, below=below)
    # So few tasks are left that reading them is quicker than asking the word index.
    few_left = len(newest) < min(_FEW, _NEWEST)
    with_rare_words = _with_rare_words(r, [] if few_left else wanted.queries, _FEW)

    def candidates() -> Iterator[Sequence[int]]:
        """Task numbers, highest first, that include every match. The cheap come first: most searches stop at a page."""
        if (tasks := with_rare_words()) is not None:
            yield _falling(tasks - passed, below)
            return

        # The word index cannot give the newest first. But where every word is common, the newest tasks fill a page.
        yield newest
        if len(newest) < _NEWEST:
            return

        if (tasks := _with_rare_words(r, wanted.queries, _MANY)()) is None:
            tasks = set(r.only(_Texts, _WITH_WORD, query=max(wanted.queries, key=len), most=None).tasks)
        yield _falling(tasks, newest[-1])

    return Matches(
        (task for numbers in candidates() for task in _matches_among(r, wanted, numbers)),
        lambda count: (tasks := with_rare_words()) is not None and len(tasks) < count,
    )


def _matches_among(r: Reading, wanted: Wanted, numbers: Sequence[int]) -> Iterator[Match]:
    shared = {"unless": wanted.unless, "project": wanted.project}
    while numbers:
        if isinstance(numbers, range):
            first, *rest = sorted(wanted.queries, key=len, reverse=True)
            ends = {"newest": numbers[0], "oldest": numbers[-1]}
            found = r.all(Match, _MATCHES_IN_RANGE, first=first, queries=rest, **ends, **shared)
        else:
            array = "{" + ",".join(map(str, numbers)) + "}"  # psycopg takes ten times as long over a list.
            found = r.all(Match, _MATCHES_IN_LIST, numbers=array, queries=wanted.queries, **shared)
        yield from found
        if len(found) < BATCH:
            return
        numbers = numbers[numbers.index(found[-1].number) + 1 :]


def _with_rare_words(r: Reading, queries: list[str], most: int) -> Callable[[], set[int] | None]:
    """Queues a read of the tasks that match all the queries that fewer than `most` texts match.

    It gives None if there is no such query.
    """
    # A long word is likeliest to be rare. The others are checked later, task by task.
    longest = sorted(queries, key=len, reverse=True)[:_TERMS_COUNTED]
    reads = [r.ahead(_Texts, _WITH_WORD, query=query, most=most) for query in longest]

    def tasks() -> set[int] | None:
        complete = [set(texts.tasks) for read in reads for texts in read() if len(texts.tasks) < most]
        return set.intersection(*complete) if complete else None

    return tasks


def _falling(numbers: set[int], below: int) -> list[int]:
    return sorted((number for number in numbers if number < below), reverse=True)
