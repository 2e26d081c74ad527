"""Which headings and list items of an outline are tasks. The rest is description, or is left out."""

import re
from collections.abc import Callable, Iterator

from app.transfer.readers.markdown import titles
from app.transfer.readers.markdown.guides import is_guide
from app.transfer.readers.markdown.outline import Node, Outline

_LINK = re.compile(r"\[[^\]]+\]\(")  # A list of links is for reading, and is not work.


class Selection:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self.titles = {node: titles.parse(node.text) for node in (outline.root, *outline.root.descendants())}
        first, *others = [node for node in self.titles if node.level > 0] or [outline.root]
        is_title = all(other.level > first.level for other in others) and not self.titles[first].key
        self.title = first if is_title and first.box is None else outline.root
        self._criteria = set(self._criteria_in(outline.root))
        has_boxes = any(node.box is not None for node in self.titles)
        self.is_guide = not has_boxes and is_guide(outline, self.title, self.titles)
        self.tasks = set() if self.is_guide else self._select()

    def _select(self) -> set[Node]:
        """Only the clearest kind of task that the text has, such as checkboxes, counts. Its other lists stay text."""
        root = self._outline.root
        boxes = {node for node in self.titles if node.box is not None and node.text}
        work = list(self._work_sections(root))
        tasks = boxes - self._criteria
        # Checkboxes under "Verification" alone do not make a plan's numbered steps into mere text.
        in_work = {node for section in work if section is not self.title for node in _nested(section, lambda _: True)}
        only_discussed = in_work.isdisjoint(tasks) and all(
            node.level for node in (*root.children, *self.title.children)
        )
        tasks = {node for node in tasks if node.level} if only_discussed else tasks
        named = self._named_headings(work, tasks)
        if tasks or named:
            groups = {node for node in self.titles if self._groups(node, tasks)}
            steps = {step for phase in named if self.titles[phase].is_phase for step in self._steps(phase, tasks)}
            return tasks | named | groups | steps
        if self._is_record():
            return set()
        # Any document has headings and lists. Only in a plan, or where there is little else, are they tasks.
        is_list = self._outline.is_bare_list
        planned = list(self._planned(root, set(work), inside=False))
        if not (is_list or self._is_plan(work) or any(child.number for node in planned for child in node.children)):
            planned = [node for node in planned if self.titles[node].key]
        announced = [node for node in planned if self.titles[node].is_about_work]
        lists = [root, *work] if is_list else planned
        return (
            {node for node in planned if node.level > 0 and self.titles[node].key}
            or {item for section in lists for item in _nested(section, lambda node: bool(node.number))}
            or (set() if is_list else self._plain_headings(planned))
            or boxes - self._criteria
            or {item for section in (lists if is_list else announced) for item in _nested(section, self._is_work)}
            or self._plain_headings(planned)
            or boxes
        )

    def _is_record(self) -> bool:
        """A changelog or a list of authors is all bullets, and none of them is work."""
        title = self.titles[self.title]
        has_releases = any(node.level > 0 and titles.is_release(node.text) for node in self.titles)
        return (
            has_releases or title.opens("records") or title.text.lower().endswith(" changelog")
        ) and not title.is_plainly_about_work

    def _is_plan(self, work: list[Node]) -> bool:
        """A heading such as "Changes" announces work only in a plan, or above numbers."""
        return any(self.titles[node].is_plainly_about_work for node in work) or any(
            title.opens("signs") for node, title in self.titles.items() if node.level > 0
        )

    def _is_work(self, node: Node) -> bool:
        return node not in self._criteria

    def _criteria_in(self, parent: Node) -> Iterator[Node]:
        """What is under a heading, an item or a line such as "**Acceptance criteria:**"."""
        labelled, previous_end = False, parent.line + 1
        for node in parent.children:
            if above := [line for line in self._outline.lines[previous_end : node.line] if line.strip()]:
                labelled = titles.Title(above[-1]).opens("criteria")
            if (labelled and not node.level) or (node.box is None and self.titles[node].opens("criteria")):
                yield from (node, *node.descendants())
            else:
                yield from self._criteria_in(node)
            previous_end = node.end

    def _work_sections(self, parent: Node) -> Iterator[Node]:
        for node in parent.children:
            discusses = node is not self.title and self.titles[node].opens("discussion")
            if node.level and not discusses and node not in self._criteria:
                yield node
                yield from self._work_sections(node)

    def _planned(self, parent: Node, work: set[Node], inside: bool) -> Iterator[Node]:
        """The sections at or under a heading such as "Plan" or "Tasks"."""
        for node in filter(work.__contains__, parent.children):
            if is_planned := inside or self.titles[node].is_about_work:
                yield node
            yield from self._planned(node, work, is_planned)

    def _named_headings(self, work: list[Node], boxes: set[Node]) -> set[Node]:
        """A summary may repeat "Phase 1" as a heading. The one with the checkboxes, or else the first, is the task."""
        named = [node for node in work if self.titles[node].is_named]
        chosen = {node for node in named if not boxes.isdisjoint(node.descendants())}
        phases = {self.titles[node].key.lower() for node in chosen}
        for node in named:
            title = self.titles[node]
            if not title.is_phase or title.key.lower() not in phases:
                chosen.add(node)
                phases.add(title.key.lower())
        return chosen

    def _groups(self, node: Node, boxes: set[Node]) -> bool:
        """A plain list item or a numbered heading is a parent if it has checkboxes under it."""
        return bool(not node.level or self.titles[node].key) and not boxes.isdisjoint(node.descendants())

    def _steps(self, phase: Node, boxes: set[Node]) -> set[Node]:
        """The subtasks of a phase that has no checkboxes."""
        if not boxes.isdisjoint(phase.descendants()):
            return set()
        headings = {node for node in self._work_sections(phase) if self.titles[node].key}
        return headings or set(_nested(phase, lambda node: bool(node.number))) - self._criteria

    def _plain_headings(self, planned: list[Node]) -> set[Node]:
        """The headings directly under "Tasks", or under the title of a plan that has no deeper headings."""
        has_levels = any(node.level > self.title.level + 1 for node in self.titles)
        sections = [
            node for node in planned if self.titles[node].is_about_work and not (node is self.title and has_levels)
        ]
        return {child for section in sections for child in section.children} & (set(planned) - set(sections))


def _nested(parent: Node, wanted: Callable[[Node], bool]) -> Iterator[Node]:
    for node in parent.children:
        if not node.level and wanted(node) and (node.box is not None or not _LINK.match(node.text)):
            yield node
            yield from _nested(node, wanted)
