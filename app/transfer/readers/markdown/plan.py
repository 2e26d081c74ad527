"""A Markdown plan or checklist, as people, spec-kit, Kiro and coding agents write them."""

import re
import textwrap
from contextlib import suppress
from itertools import groupby

from app.core.refusals import Refusal
from app.transfer.backlog import MARKDOWN, Backlog, Comment, Item, Stage, quoted
from app.transfer.limits import MAX_NAME, MEGABYTE, unreadable
from app.transfer.options import Options
from app.transfer.readers import any_table
from app.transfer.readers.markdown.dependencies import Dependencies, PlanTask, without_dependencies
from app.transfer.readers.markdown.outline import Node, Outline
from app.transfer.readers.markdown.selection import Selection
from app.transfer.readers.markdown.titles import shortened
from app.transfer.readers.table import Table
from app.transfer.readers.tidy import MAX_LABEL
from app.transfer.readers.words import is_known_status, stage_of

CONTEXT_AUTHOR = "The plan"
MAX_SHARED_TEXT = MEGABYTE  # Over all the copies of a plan's context.
_STATUSES = {Stage.OPEN: "To do", Stage.DONE: "Done", Stage.DROPPED: "Dropped"}
_TRACKING_FIELDS = ("status", "done", "priority", "assignee", "due", "blocked_by")
_TICKS = ("x", "✓", "✔")
_STARTED = ("-", "~", "/", ">")
_MAX_CONTEXT = 6_000  # Characters. It must leave room in a briefing for the task itself.
_STATUS_LINE = re.compile(r"^[-* ]{0,4}Status\W{1,5}(.{1,40})$", re.MULTILINE)


def read(text: str, backlog: Backlog, options: Options) -> None:
    outline = Outline(text)
    selection = Selection(outline)
    if selection.tasks:
        _Plan(outline, selection, backlog).read(options.in_order)
    elif table := _task_table(outline):
        any_table.read(table, backlog, options)
    elif selection.is_guide:
        raise unreadable(
            "The file reads as a how-to or a manual, and has no checklist.",
            'If it is a plan, make its first heading "# Plan", or write each task as "- [ ] Title".',
        )
    else:
        raise unreadable(
            "The file is Markdown, but has no checklist, and no steps under a heading such as Plan or Tasks.",
            'Write each task as "- [ ] Title".',
        )


def _task_table(outline: Outline) -> Table | None:
    for is_table, lines in groupby(outline.lines, key=lambda line: line.startswith("|")):
        with suppress(Refusal):
            table = Table("\n".join(lines) + "\n", separator="|") if is_table else None
            if table and any_table.find_title(table) and any(map(table.find, _TRACKING_FIELDS)):
                return table
    return None


class _Plan:
    def __init__(self, outline: Outline, selection: Selection, backlog: Backlog) -> None:
        self._outline, self._selection, self._backlog = outline, selection, backlog
        self._tasks: dict[Node, PlanTask] = {}
        self._by_number: dict[str, PlanTask] = {}
        self._owners: list[PlanTask | None] = [None] * len(outline.lines)  # The task that each line describes.
        self._label_lines: set[int] = set()

    def read(self, in_order: bool) -> None:
        backlog = self._backlog
        backlog.source, backlog.title = MARKDOWN, self._selection.title.text
        self._visit(self._outline.root, None, "")
        tasks = list(self._tasks.values())
        dependencies = Dependencies(tasks, backlog)
        texts: dict[PlanTask, list[str]] = {task: [] for task in tasks}
        title_lines = {node.line for node in self._tasks} | self._label_lines
        for at, (line, owner) in enumerate(zip(self._outline.lines, self._owners, strict=True)):
            if owner and at not in title_lines:
                texts[owner].append(line)
            if line.strip() and at not in self._outline.code:
                if owner:
                    dependencies.read_own_line(owner, line)
                else:
                    dependencies.read_other_line(line)
        for task, lines in texts.items():
            task.item.description = f"{task.item.description}\n\n{_description(lines)}".strip("\n")
        self._set_stages_without_checkbox()
        dependencies.add_order(every_task=in_order)
        unfinished = [task.item for task in tasks if task.item.stage is Stage.OPEN]
        if context := self._context(room=min(_MAX_CONTEXT, MAX_SHARED_TEXT // max(len(unfinished), 1))):
            # A comment, since a description that every task shared would make them look alike at the next import.
            for item in unfinished:
                item.comments.append(Comment(context, CONTEXT_AUTHOR))
        for task in tasks:
            task.item.blocked_by = [blocker.item.where for blocker in task.blockers]
            task.item.status = task.item.status or _STATUSES[task.item.stage]
            backlog.add(task.item)

    def _visit(self, outer: Node, parent: PlanTask | None, heading: str) -> None:
        for node in outer.children:
            if node in self._selection.tasks:
                self._visit(node, self._add(node, parent, heading), "")
            elif node.level and node is not self._selection.title and self._has_tasks(node):
                title = self._selection.titles[node]
                self._label_lines.add(node.line)
                is_bare = title.is_about_work and len(title.text.split()) <= 2 and not is_known_status(title.text)
                self._visit(node, parent, heading if is_bare else title.text[:MAX_LABEL])
            else:
                self._visit(node, parent, heading)

    def _has_tasks(self, node: Node) -> bool:
        return not self._selection.tasks.isdisjoint(node.descendants())

    def _add(self, node: Node, parent: PlanTask | None, heading: str) -> PlanTask:
        title = self._selection.titles[node]
        key = title.key or node.number
        # Kiro often writes 2.1 without indenting it under 2.
        numbered_parent = self._by_number.get(key.rpartition(".")[0])
        if numbered_parent and (parent is None or numbered_parent.is_within(parent)):
            parent = numbered_parent
        where, whole_title = f"line {node.line + 1}", without_dependencies(title.text)
        item = Item(where, shortened(whole_title), key=key, aliases=[where])
        item.description = whole_title if item.title != whole_title else ""
        item.labels = [mark for mark in title.marks if mark != "P"] + (["optional"] if node.optional else [])
        item.section = heading
        if parent:
            item.parent, item.section = parent.item.where, f"{parent.item.title[:MAX_NAME]} {heading}"
        if node.box in _TICKS or (title.ticked and node.box is None):
            item.stage = Stage.DONE
        elif title.struck_out:
            item.stage = Stage.DROPPED
        elif node.box in _STARTED:
            item.status = "In progress"
        elif is_known_status(heading) and (node.box is None or stage_of(heading) is not Stage.DONE):
            item.status, item.stage = heading, stage_of(heading)
        if heading and not is_known_status(heading):
            item.labels.append(heading)
        task = self._tasks[node] = PlanTask(item, title, len(self._tasks), parent)
        if key[:1].isdigit():
            self._by_number[key] = task
        self._owners[node.line : node.end] = [task] * (node.end - node.line)
        return task

    def _set_stages_without_checkbox(self) -> None:
        """Such a task is finished if it has a line "Status: Done", or if all its subtasks are finished."""
        unfinished_parents: set[PlanTask | None] = set()
        parents = {task.parent for task in self._tasks.values()}
        for node, task in reversed(self._tasks.items()):
            item = task.item
            if node.box is None and item.stage is Stage.OPEN:
                if stated := _STATUS_LINE.search(item.description):
                    item.stage = stage_of(stated[1])
                if item.stage is Stage.OPEN and task in parents and task not in unfinished_parents:
                    item.stage = Stage.DONE
                item.status = item.status if item.stage is Stage.OPEN else ""
            if item.stage is Stage.OPEN:
                unfinished_parents.add(task.parent)

    def _context(self, room: int) -> str:
        """The plan's introduction, and sections such as "Context", while they fit whole. The rest is reported."""
        title, left_out = self._selection.title, self._backlog.left_out
        sections = [node for node in title.children if node.level and node not in self._tasks]
        sections = [node for node in sections if not self._has_tasks(node)]
        first_part = next((node for node in title.children if node.level or node in self._tasks), None)
        introduction = range(title.line + 1, first_part.line if first_part else title.end)
        parts = [("The introduction", introduction, True)] + [
            (f"Section {quoted(node.text)}", range(node.line, node.end), self._selection.titles[node].opens("context"))
            for node in sections
        ]
        texts = []
        for name, lines, is_wanted in parts:
            text = _description([self._outline.lines[at] for at in lines if not self._owners[at]])
            if is_wanted and len(text) <= room:
                texts.append(text)
                room -= len(text)
            elif text:
                left_out[name] = 0
        accounted_for = {at for _, lines, _ in parts for at in lines}
        if any(self._owners[at] is None and at not in accounted_for for at in self._outline.prose):
            left_out["Text that is under no task"] = 0
        return "\n\n".join(filter(None, texts))


def _description(lines: list[str]) -> str:
    return re.sub(r"\n{3,}", "\n\n", textwrap.dedent("\n".join(lines))).strip("\n")
