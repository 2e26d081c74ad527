"""A plan from Cursor. Its tasks are the `todos` of its front matter, and its text explains them all."""

import re

import yaml

from app.transfer.backlog import MARKDOWN, Backlog, Comment, Item, Stage
from app.transfer.limits import unreadable
from app.transfer.options import Options
from app.transfer.readers.markdown.outline import FRONT_MATTER
from app.transfer.readers.markdown.plan import CONTEXT_AUTHOR, MAX_SHARED_TEXT
from app.transfer.readers.words import stage_of

_TODOS = re.compile(r"^todos: *\n *- ", re.MULTILINE)


def recognises(text: str) -> bool:
    front = FRONT_MATTER.match(text)
    return front is not None and bool(_TODOS.search(front[1]))


def read(text: str, backlog: Backlog, options: Options) -> None:
    _, front, body = FRONT_MATTER.split(text, maxsplit=1)
    try:
        # Nodes are read in place, since loading them would let aliases multiply a small file.
        fields = _fields(yaml.compose(front, Loader=yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        fix = "Correct it. Text with a colon in it needs quotation marks."
        raise unreadable("The YAML at the top of the plan is not valid.", fix) from error
    backlog.source, backlog.title = MARKDOWN, _text(fields.get("name"))
    todos = _entries(fields.get("todos"))
    shares_body = len(body) * len(todos) <= MAX_SHARED_TEXT
    if not shares_body:
        backlog.left_out["The plan's text"] = 0
    previous: list[str] = []
    for number, node in enumerate(todos, start=1):
        todo, where = _fields(node), f"todo {number}"
        name, status = _text(todo.get("id")), _text(todo.get("status"))
        item = Item(where, _text(todo.get("content", node)), aliases=[name or where], status=status)
        item.stage = stage_of(status)
        item.blocked_by = [_text(other) for other in _entries(todo.get("dependencies"))]
        if item.stage is Stage.OPEN:
            if options.in_order and not item.blocked_by:
                item.blocked_by = previous
            previous = item.aliases[:]
            if shares_body and body.strip():
                item.comments.append(Comment(body.strip(), CONTEXT_AUTHOR))
        backlog.add(item)


def _fields(node: yaml.Node | None) -> dict[str, yaml.Node]:
    return {_text(name): value for name, value in node.value} if isinstance(node, yaml.MappingNode) else {}


def _entries(node: yaml.Node | None) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []


def _text(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""
