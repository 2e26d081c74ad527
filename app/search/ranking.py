"""The order of results, and how a page resumes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain, islice
from typing import NamedTuple

from app.core.ids import task_number
from app.db.search_index import Place, whole_title
from app.db.tables.history import Memory
from app.db.transactions import Reading
from app.db.words import fold
from app.search.matching import BATCH, Match, Matches, Wanted, matches, with_number
from app.search.terms import query_for, query_for_all

_MEMORIES = """WITH s AS MATERIALIZED (SELECT ref FROM search_texts WHERE words @@ (SELECT %(query)s::tsquery))
    SELECT m.* FROM s, LATERAL (
        SELECT *, (extract(epoch FROM created_at) * 1e6)::bigint AS microseconds FROM memories
        WHERE id = s.ref AND workspace_id = %(ws)s
        AND (%(project)s::text IS NULL OR coalesce(project_id, %(project)s) = %(project)s) LIMIT 1) m
    WHERE %(id)s = '' OR (microseconds, id) < (%(microseconds)s, %(id)s)
    ORDER BY microseconds DESC, id DESC LIMIT %(limit)s"""


@dataclass(frozen=True, slots=True)
class _Remembered:
    memory: Memory
    microseconds: int


class Tier(IntEnum):
    """Where the words were found. Results come in this order."""

    ID = 0
    WHOLE_TITLE = 1
    TITLE = 2
    MEMORY = 3
    ELSEWHERE = 4


class Position(NamedTuple):
    """A result's place in the order, which is its cursor. New tasks do not shift it.

    A tier's tasks are taken newest first in batches, and each batch is ranked by itself. So every match is reached,
    and a word that all tasks have costs no more for a page than a rare one.
    """

    tier: int
    newest: int = 0
    """Its batch's highest task number, or a memory's time."""
    oldest: int = 0
    rank: int = 0
    number: int = 0
    memory_id: str = ""

    def __str__(self) -> str:
        return f"{self.tier:d},{self.newest},{self.oldest},{self.rank},{self.number},{self.memory_id}"


START = Position(-1)
Result = tuple[Position, Match | Memory]


@dataclass(frozen=True, slots=True)
class Ranking:
    r: Reading
    query: str
    terms: list[str]
    project: str | None

    def results(self, after: Position, limit: int) -> list[Result]:
        return list(islice(self._all(after, limit), limit))

    def _all(self, after: Position, limit: int) -> Iterator[Result]:
        r, number = self.r, task_number(self.query)
        if number is not None and after.tier < Tier.ID:
            yield from ((Position(Tier.ID), task) for task in with_number(r, number, self.project))
        if not self.terms:
            return
        whole, in_title = whole_title(r, self.query), query_for_all(r, self.terms, Place.TITLE)
        anywhere = [query_for(r, term, Place.TITLE, Place.BODY) for term in self.terms]
        shown: set[int] = set()
        titled = {
            Tier.WHOLE_TITLE: self._matches(Tier.WHOLE_TITLE, Wanted([whole], None, self.project), after, shown),
            Tier.TITLE: self._matches(Tier.TITLE, Wanted([in_title], whole, self.project), after, shown),
        }

        def later_tiers() -> Iterator[Result]:
            """Queues their first reads at once."""
            elsewhere = Wanted(anywhere, f"{whole} | {in_title}", self.project)
            found = self._matches(Tier.ELSEWHERE, elsewhere, after, shown).tasks
            return chain(self._memories(after, limit), self._in_batches(Tier.ELSEWHERE, found, after))

        # If titles cannot fill the page, the later tiers are needed, and share a round trip with reading those tasks.
        later = later_tiers() if titled[Tier.TITLE].are_fewer_than(limit) else None
        for tier, found in titled.items():
            for position, task in self._in_batches(tier, found.tasks, after):
                shown.add(position.number)
                yield position, task
        yield from later or later_tiers()

    def _matches(self, tier: Tier, wanted: Wanted, after: Position, shown: set[int]) -> Matches:
        if after.tier > tier:
            return Matches(iter(()), lambda count: True)
        below = self.r.workspace.last_task + 1
        if after.tier == tier:
            below = max(0, min(below, after.newest + 1))
        return matches(self.r, wanted, below, shown)

    def _in_batches(self, tier: Tier, found: Iterator[Match], after: Position) -> Iterator[Result]:
        batch: list[Match] = []
        if after.tier == tier:
            shown_in_part = []
            for task in found:
                if task.number < after.oldest:
                    batch.append(task)
                    break
                shown_in_part.append(task)
            for position, task in self._ranked(after, shown_in_part):
                if (position.rank, -position.number) > (after.rank, -after.number):
                    yield position, task
        while batch := batch + list(islice(found, BATCH - len(batch))):
            yield from self._ranked(Position(tier, batch[0].number, batch[-1].number), batch)
            batch = []

    def _ranked(self, batch: Position, tasks: list[Match]) -> Iterator[tuple[Position, Match]]:
        phrase, given_by_id = " ".join(fold(self.query).split()), task_number(self.query)
        ranked = sorted(((_rank(task, phrase), task) for task in tasks), key=lambda each: each[0])
        for rank, task in ranked:
            if task.number != given_by_id:
                yield Position(batch.tier, batch.newest, batch.oldest, rank, task.number), task

    def _memories(self, after: Position, limit: int) -> Iterator[Result]:
        if after.tier > Tier.MEMORY:
            return iter(())
        query = query_for_all(self.r, self.terms, Place.MEMORY)
        resumed = {"id": after.memory_id, "microseconds": max(0, min(after.newest, 2**62))}
        read = self.r.ahead(_Remembered, _MEMORIES, query=query, project=self.project, limit=limit, **resumed)

        def results() -> Iterator[Result]:
            for row in read():
                yield Position(Tier.MEMORY, row.microseconds, memory_id=row.memory.id), row.memory

        return results()


def _rank(task: Match, phrase: str) -> int:
    """Lower is better. Each part of the key outweighs all those after it."""
    title = fold(task.title)
    exact = phrase in (title, fold(task.source_key or ""))
    return 8 * (not exact) + 4 * (phrase not in title) + 2 * bool(task.archived_at) + bool(task.finished_at)
