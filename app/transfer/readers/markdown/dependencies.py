"""The order of a plan's tasks: what its text states, and what its phases imply."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from app.transfer.backlog import Backlog, Item, Stage, quoted
from app.transfer.limits import unreadable
from app.transfer.readers.markdown.titles import CODE, KEY_WORDS, NUMBER, Title

_KEY = rf"(?:(?:{KEY_WORDS})s? #?(?:{CODE}|{NUMBER})|{CODE}|#?{NUMBER})(?!\w|\.\d)"
_THROUGH = r" ?(?:-|–|—|\.\.\.?) ?| (?:to|through) "
_AND = r"(?: \([^()]{1,80}\))?(?:,? (?:and|&|\+) |[,/] ?)"
_KEYS = rf"{_KEY}(?:(?:{_THROUGH}|{_AND}){_KEY})*"
_CLEARLY_WAITS = r"depends?(?: (?:up)?on)?|dependent on|dependenc(?:y|ies)|deps|blocked[ -]by|prerequisites?|waits? for"
_WAITS = rf"{_CLEARLY_WAITS}|requires?|needs?|after"
_STATEMENT = re.compile(
    rf"(?P<denied>(?:\bnot|\bno|n't|\bnever) )?\b(?:(?P<clear>{_CLEARLY_WAITS})|{_WAITS}|(?P<blocks>blocks))"
    rf"(?:: ?| )(?:completion of )?(?P<keys>{_KEYS})(?P<unit> (?!and\b|being\b|complet)[a-z]|%)?",
    re.IGNORECASE,
)
_BY_TITLE = re.compile(r"\b(?:depends on|blocked by):? ([^()]+)", re.IGNORECASE)
_IN_BRACKETS = re.compile(rf" ?[(\[](?:{_WAITS}):? {_KEYS}[)\]]", re.IGNORECASE)
_RELATION = re.compile(rf"\b(?:({_WAITS})|blocks?|before)\b|→|-+>", re.IGNORECASE)
_NAMED_KEYS = re.compile(rf"\b(?=[a-z]){_KEYS}", re.IGNORECASE)
_RANGE = re.compile(rf"({_KEY})(?:(?:{_THROUGH})({_KEY}))?", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not?|never|independent\w*|parallel)\b|n't", re.IGNORECASE)
_MAX_LINE = 2000
_MAX_LINKS_PER_TASK = 50


@dataclass(eq=False, slots=True)
class PlanTask:
    item: Item
    title: Title
    index: int
    parent: "PlanTask | None"
    blockers: dict["PlanTask", None] = field(default_factory=dict)  # In the order stated.

    def is_within(self, other: "PlanTask") -> bool:
        return self is other or (self.parent is not None and self.parent.is_within(other))


def without_dependencies(title: str) -> str:
    """Without "(depends on T012)", which would go out of date when the plan is renumbered."""
    return (_IN_BRACKETS.sub("", title) if len(title) <= _MAX_LINE else "") or title


class Dependencies:
    def __init__(self, tasks: list[PlanTask], backlog: Backlog) -> None:
        self._tasks, self._backlog = tasks, backlog
        self._links_left = 10_000 + _MAX_LINKS_PER_TASK * len(tasks)
        self._by_title = {task.item.title.casefold(): task for task in tasks}
        self._by_key: dict[str, list[PlanTask]] = defaultdict(list)
        self._by_parent: dict[tuple[PlanTask | None, str], list[PlanTask]] = defaultdict(list)
        self._siblings: dict[PlanTask | None, list[PlanTask]] = defaultdict(list)
        for task in tasks:
            self._siblings[task.parent].append(task)
            for name in {task.item.key.lower(), _normal(task.item.key)} - {""}:
                self._by_key[name].append(task)
                self._by_parent[task.parent, name].append(task)

    def read_own_line(self, task: PlanTask, line: str) -> None:
        """A line of the task's title or description, such as "Depends on T012, T013"."""
        line = _plain(line)
        for found in _STATEMENT.finditer(line):
            # "After 3 tries" and "depends on 2 services" name no task.
            is_count = found["keys"][0].isdigit() and (found["unit"] or not found["clear"])
            if found["denied"] or is_count:
                continue
            subject = _NAMED_KEYS.fullmatch(line[: found.start()].strip("-+: "))
            subjects = self._find(subject[0], task) if subject else [task]
            others = self._find(found["keys"], task, warn=bool(found["clear"]))
            self._link(*((others, subjects) if found["blocks"] else (subjects, others)))
        if by_title := _BY_TITLE.search(line):
            names = (name.strip(" \"'“”.").casefold() for name in [by_title[1], *re.split(",| and ", by_title[1])])
            self._link([task], [self._by_title[name] for name in names if name in self._by_title])

    def read_other_line(self, line: str) -> None:
        """A line outside every task, such as "T008 blocks T009" or "T001 → T002"."""
        for clause in re.split(r"[;|]|\. | - ", _plain(line)):
            parts = _RELATION.split(clause)
            if len(parts) > 1 and not _DENIAL.search(clause):
                sides = [
                    [task for keys in _NAMED_KEYS.findall(part) for task in self._find(keys)] for part in parts[::2]
                ]
                for (left, right), waits in zip(pairwise(sides), parts[1::2], strict=True):
                    self._link(*((left, right) if waits else (right, left)))

    def add_order(self, every_task: bool) -> None:
        """Each phase or step waits for the one before, as does any task with `every_task`. [P] tasks run together."""
        # Where the text makes a task wait for a later one, adding the usual order would close a loop.
        needed_early: set[PlanTask] = set()
        furthest = -1
        for task in self._tasks:
            if task.index <= furthest:
                needed_early.add(task)
            furthest = max([furthest, *(blocker.index for blocker in task.blockers)])
        for siblings in self._siblings.values():
            groups: list[list[PlanTask]] = []
            for task in siblings:
                if not (every_task or task.title.is_phase or task.title.is_step) or task.item.stage is not Stage.OPEN:
                    continue
                if groups and (task in needed_early or ("P" in task.title.marks and "P" in groups[-1][-1].title.marks)):
                    groups[-1].append(task)
                else:
                    groups.append([task])
            for earlier, later in pairwise(groups):
                self._link(later, earlier)

    def _link(self, waiting: Iterable[PlanTask], blockers: list[PlanTask]) -> None:
        for task in waiting:
            self._spend(len(blockers))
            task.blockers |= {other: None for other in blockers if not (task.is_within(other) or other.is_within(task))}

    def _spend(self, links: int) -> None:
        self._links_left -= links
        if self._links_left < 0:
            message = f"The plan states more than {_MAX_LINKS_PER_TASK} dependencies for each task."
            raise unreadable(message, "Group the tasks in phases, and let the phases depend on each other.")

    def _find(self, keys: str, near: PlanTask | None = None, warn: bool = False) -> list[PlanTask]:
        found: list[PlanTask] = []
        phase_word = ""
        for first, last in _RANGE.findall(re.sub(r"\([^()]*\)", "", keys)):
            if first[0].isalpha():  # "Phases 1 and 2" says the word once.
                phase_word = _normal(first).rpartition(" ")[0]
            start, end = (self._one(key, phase_word, near) for key in (first, last or first))
            if start and end:
                self._spend(abs(end.index - start.index))
                between = self._tasks[start.index : end.index + 1]
                found += [task for task in between if _kind(task) == _kind(start)]
            elif warn and near:
                missing = quoted(last if start else first)
                self._backlog.warn(near.item.where, f"{missing} does not name one task, so that link is skipped.")
        return found

    def _one(self, key: str, phase_word: str, near: PlanTask | None) -> PlanTask | None:
        """Numbers can restart in each phase, so a sibling comes first."""
        name = _normal(key if key[0].isalpha() else f"{phase_word} {key}".strip())
        name = key.lower() if key[0].isalpha() and key.lower() in self._by_key else name
        found = (near and self._by_parent.get((near.parent, name))) or self._by_key.get(name, [])
        return found[0] if len(found) == 1 else None


def _kind(task: PlanTask) -> tuple[bool, bool]:
    """A range of tasks leaves out the phases and steps that lie between them."""
    return task.title.is_phase, task.title.is_step


def _plain(line: str) -> str:
    return re.sub(r"[*_`\[\]]", "", line[:_MAX_LINE])


def _normal(key: str) -> str:
    """One spelling for T012, Task 12 and #12. Phase 12 stays another key."""
    name = re.sub(r"^(?:(?:task|step)s?[ -])?#?(?:t-?(?=\d))?", "", key.lower())
    return re.sub(r"(?<![\d.])0+(?=\d)|s(?= )|#", "", name)
