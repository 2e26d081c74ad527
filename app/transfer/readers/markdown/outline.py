"""A Markdown text as a tree of headings and list items.

Nesting goes by indentation alone. CommonMark would not nest a bullet that is indented two spaces under "1.",
and would read a deeply indented item as code, though their authors meant neither.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from app.transfer.limits import MAX_TASKS, unreadable

FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.{0,50000}?)\n---[ \t]*(?:\n|\Z)", re.DOTALL)
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(.*)")
_ITEM = re.compile(r"(?:[-*+•]|(?P<number>\d{1,9})[.)])[ \t]+(?=\S)|(?=\[[ xX]\] )")
_BOX = re.compile(r"\[([ xX✓✔~/>-]?)\](?:\\?(\*)(?!\*))?(?![(\[:])\s*")
_FENCE = re.compile(r"(`{3,}+|~{3,}+)([^`]*)$")
_RULE = re.compile(r"[-*_](?: ?[-*_]){2,}")
_MAX_DEPTH = 50
_MAX_INTRODUCTION_LINES = 2
_MAX_LINES = 10 * MAX_TASKS


@dataclass(eq=False, slots=True)
class Node:
    line: int  # Counted from 0.
    text: str
    level: int = 0  # A heading's, from 1. A list item has none.
    indent: int = 0
    number: str = ""  # In a numbered list.
    box: str | None = None  # What is between a checkbox's brackets.
    optional: bool = False  # Kiro puts a star after the checkbox.
    end: int = 0  # The first line after its text and its children.
    children: list["Node"] = field(default_factory=list)

    @property
    def acts_as_heading(self) -> bool:
        """The text of "- [ ] **Step 1: Sand**" follows it without indentation."""
        return self.box is not None and self.text.startswith("**Step ")

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()


class Outline:
    def __init__(self, text: str) -> None:
        if text.count("\n") > _MAX_LINES:
            raise unreadable(f"The plan has more than {_MAX_LINES:,} lines.", "Import it in parts.")
        if front := FRONT_MATTER.match(text):
            text = "\n" * front[0].count("\n") + text[front.end() :]
        self.lines = text.replace("\xa0", " ").split("\n")
        self.code: set[int] = set()  # The lines of fenced blocks.
        self.prose: list[int] = []  # The lines of paragraphs outside lists.
        self.root = Node(-1, "", level=-1)
        self._open = [self.root]
        self._fences: list[tuple[str, str]] = []  # The marks and the language of each open block.
        self._in_comment = False
        for at in range(len(self.lines)):
            self._read_line(at)
        for node in self._open:
            node.end = len(self.lines)

    @property
    def is_bare_list(self) -> bool:
        """Whether it has little besides headings and lists."""
        return len(self.prose) <= _MAX_INTRODUCTION_LINES and not self.code

    def _read_line(self, at: int) -> None:
        line = self.lines[at]
        text = line.strip()
        if self._fences:
            self._read_code(at, text)
            return
        if self._in_comment or text.startswith("<!--"):
            self._in_comment, self.lines[at] = "-->" not in text, ""
            return
        if not text:
            return
        indent = len(line[: len(line) - len(line.lstrip())].expandtabs(4))
        if heading := _HEADING.match(line):
            self._add(Node(at, heading[2].rstrip("# \t"), level=len(heading[1])))
        elif self.prose[-1:] == [at - 1] and len(text) > 2 and set(text) in ({"="}, {"-"}):
            self.lines[at] = ""
            self._add(Node(self.prose.pop(), self.lines[at - 1].strip(), level=1 if text[0] == "=" else 2))
        elif _RULE.fullmatch(text[:200]):
            self.lines[at] = ""
            self._close_items(indent, at)
        elif item := _ITEM.match(text):
            self._add(Node(at, text[item.end() :], indent=indent, number=item["number"] or ""))
        else:
            self._read_text(at, text, indent)

    def _read_code(self, at: int, text: str) -> None:
        self.code.add(at)
        marks, language = self._fences[-1]
        if (fence := _FENCE.match(text)) and fence[1].startswith(marks):
            if not fence[2]:
                self._fences.pop()
            elif language in ("markdown", "md"):  # Plans quote whole documents without lengthening the outer fence.
                self._fences.append((fence[1], fence[2].strip()))

    def _read_text(self, at: int, text: str, indent: int) -> None:
        # Text directly below an item continues it, even without indentation.
        if not self.lines[at - 1].strip() or text.startswith("**"):
            self._close_items(indent, at, by_text=True)
        if fence := _FENCE.match(text):
            self._fences.append((fence[1], fence[2].strip()))
            self.code.add(at)
        elif self._open[-1].level:
            self.prose.append(at)

    def _add(self, node: Node) -> None:
        if box := _BOX.match(node.text):
            node.box, node.optional, node.text = box[1].strip().lower(), bool(box[2]), node.text[box.end() :]
        self._close_items(node.indent, node.line, by_text=not node.level and node.box is None)
        while node.level and self._open[-1].level >= node.level:
            self._open.pop().end = node.line
        if len(self._open) > _MAX_DEPTH:
            raise unreadable(f"Line {node.line + 1} is nested more than {_MAX_DEPTH} deep.", "Indent it less.")
        self._open[-1].children.append(node)
        self._open.append(node)

    def _close_items(self, indent: int, at: int, by_text: bool = False) -> None:
        """One more space of indentation is taken for a typing mistake, and does not nest."""
        while not self._open[-1].level and indent < self._open[-1].indent + 2:
            if by_text and self._open[-1].acts_as_heading:
                return
            self._open.pop().end = at
