"""Parents and blockers. A link that leads nowhere, or round in a loop, is reported and skipped."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from app.db.tables.transfer import Origin
from app.db.transactions import Reading
from app.transfer.backlog import Backlog, Item, quoted
from app.transfer.limits import unreadable

_ON_THE_BOARD = """SELECT task, depends_on AS other, false AS is_parent FROM dependencies WHERE workspace_id = %(ws)s
    UNION ALL SELECT number, parent, true FROM tasks WHERE workspace_id = %(ws)s AND parent IS NOT NULL"""
_MAX_DEPTH_FOLLOWED = 50
_MOST_RETRACED = 2_000_000

Waits = dict[int, dict[int, "Kind"]]


class Kind(IntEnum):
    """Of the links in a loop, one of the highest kind is left out."""

    EXISTING = 0
    PARENT = 1
    BLOCKER = 2


class Link(NamedTuple):
    task: int
    kind: Kind
    other: int
    other_ref: str

    @property
    def name(self) -> str:
        return f"{self.kind.name.lower()} {self.other_ref}"


@dataclass(frozen=True, slots=True)
class _StoredLink:
    task: int
    other: int
    is_parent: bool


def resolve(backlog: Backlog, items: dict[int, Item], earlier: list[Origin]) -> list[Link]:
    """Each link once, although files often state it at both ends. `earlier` tasks may be linked to."""
    refs = {origin.task: origin.ref for origin in earlier} | {number: item.ref for number, item in items.items()}
    named = {name: [origin.task] for origin in earlier for name in (*origin.aliases, origin.ref)}
    aliases: dict[str, list[int]] = defaultdict(list)
    for number, item in items.items():
        for alias in set(item.aliases):
            aliases[alias].append(number)
    named |= aliases
    named |= {item.ref: [number] for number, item in items.items()}

    def find(item: Item, role: str, names: list[str]) -> Iterator[int]:
        for name in filter(None, names):
            found = named.get(name.casefold()) or named.get(name.casefold().removeprefix("#"), [])
            if len(found) == 1:
                yield found[0]
            else:
                why = "is the name of several tasks" if found else "is not among the tasks imported"
                backlog.warn(item.where, f"its {role} {quoted(name)} {why}, so that link is skipped.")

    parents: dict[int, int] = {}
    blockers: dict[tuple[int, int], None] = {}
    for number, item in items.items():
        for parent in find(item, "parent", [item.parent]):
            parents[number] = parent
        for child in find(item, "subtask", item.children):
            parents.setdefault(child, number)
        blockers |= {(number, other): None for other in find(item, "blocker", item.blocked_by)}
        blockers |= {(other, number): None for other in find(item, "dependent", item.blocks)}
    pairs = {Kind.PARENT: list(parents.items()), Kind.BLOCKER: list(blockers)}
    links = [Link(task, kind, other, refs[other]) for kind, each in pairs.items() for task, other in each]
    return [link for link in links if link.task in items]


def in_loops(r: Reading, links: list[Link]) -> set[Link]:
    """The links to leave out, so that no task would wait for itself."""
    on_board = []
    if any(min(link.task, link.other) <= r.workspace.last_task for link in links):
        on_board = [
            Link(row.task, Kind.PARENT if row.is_parent else Kind.BLOCKER, row.other, "")
            for row in r.all(_StoredLink, _ON_THE_BOARD)
        ]
    parents = {link.task: link.other for link in (*links, *on_board) if link.kind is Kind.PARENT}
    has_subtasks = set(parents.values())

    def waiting(link: Link) -> list[tuple[int, int]]:
        """Who waits for whom. A negative number stands for what keeps that task's subtasks waiting."""
        task, other = link.task, link.other
        if link.kind is Kind.PARENT:
            return [(other, task), (task, -other), (-task, -other)]
        stops_subtasks = task in has_subtasks and not _is_below(other, task, parents)
        return [(task, other), (-task, other)] if stops_subtasks else [(task, other)]

    waits: Waits = defaultdict(dict)
    for link in sorted(links, key=lambda link: -link.kind):
        for waiter, awaited in waiting(link):
            waits[waiter][awaited] = link.kind
    for link in on_board:
        for waiter, awaited in waiting(link):
            waits[waiter][awaited] = Kind.EXISTING
    cut = set(links_to_cut(waits))
    return {link for link in links if not cut.isdisjoint(waiting(link))} if cut else set()


def _is_below(task: int, ancestor: int, parents: dict[int, int]) -> bool:
    for _ in range(_MAX_DEPTH_FOLLOWED):
        if task not in parents:
            return False
        if (task := parents[task]) == ancestor:
            return True
    return False


def links_to_cut(waits: Waits) -> Iterator[tuple[int, int]]:
    """A depth-first walk that, on meeting its own path, cuts that loop's weakest link and resumes from there."""
    ahead = {waiter: list(reversed(awaited)) for waiter, awaited in waits.items()}
    cleared: set[int] = set()
    retraced = 0
    for start in waits:
        path, depth = [start], {start: 0}
        while path:
            following = ahead.get(path[-1])
            if not following:
                cleared.add(path[-1])
                del depth[path.pop()]
            elif following[-1] in cleared:
                following.pop()
            elif following[-1] not in depth:
                depth[following[-1]] = len(path)
                path.append(following[-1])
            else:
                weakest = path[-1]
                if waits[weakest][following[-1]] is not Kind.BLOCKER:
                    loop = path[depth[following[-1]] :]
                    weakest = max(reversed(loop), key=lambda waiter: waits[waiter][ahead[waiter][-1]])
                    if (retraced := retraced + len(loop)) > _MOST_RETRACED:
                        raise unreadable("The file's links form too many loops.", "Remove its blocker column.")
                yield weakest, ahead[weakest].pop()
                while path[-1] != weakest:
                    del depth[path.pop()]
