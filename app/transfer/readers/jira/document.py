"""Atlassian Document Format as Markdown. A node of an unknown kind gives its text."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from app.transfer.readers.jira.wiki import blockquote, fenced
from app.transfer.readers.records import Record

_MARKS = {"code": "`", "strong": "**", "em": "_", "strike": "~~"}
_INLINE = {"text", "hardBreak", "mention", "emoji", "date", "status", "inlineCard", "mediaInline"}
_LISTS = {"bulletList", "orderedList", "taskList", "decisionList"}
# Plain text that Markdown would take for markup.
_MARKUP = re.compile(r"[*`]|\\(?=\W)|(?<!\w)_|_(?!\w)|<(?=[A-Za-z/])|^#(?=#* )")


def to_markdown(node: Record) -> str:
    kind, attributes = node.text("type"), node.record("attrs")
    if kind == "text":
        return _text(node)
    if kind == "hardBreak":
        return "  \n"
    if kind == "codeBlock":
        return fenced("".join(map(_raw, node.records("content"))), attributes.text("language"))
    if kind in _LISTS:
        return "\n".join(_list_item(kind, number, child) for number, child in enumerate(node.records("content"), 1))
    if kind == "table":
        return _table(node)
    content = _content(node)
    if kind == "heading":
        return f"{'#' * int(level if (level := attributes.text('level')) in set('123456') else 1)} {content}"
    if kind in ("blockquote", "panel"):
        return blockquote(content)
    if title := attributes.text("title"):
        return f"**{title}**\n\n{content}"
    return content or _leaf(kind, attributes)


def _content(node: Record, between_blocks: str = "\n\n") -> str:
    children = node.records("content")
    inline = any(child.text("type") in _INLINE for child in children)
    return ("" if inline else between_blocks).join(filter(None, map(to_markdown, children)))


def _raw(node: Record) -> str:
    return text if isinstance(text := node.value("text"), str) else ""


def _text(node: Record) -> str:
    raw = _raw(node)
    if not (text := raw.strip()):
        return raw
    marks = {mark.text("type"): mark for mark in node.records("marks")}
    if "code" not in marks:
        text = _MARKUP.sub(r"\\\g<0>", text)
    for name, sign in _MARKS.items():
        if name in marks:
            text = f"{sign}{text}{sign}"
    if "link" in marks:
        text = f"[{text}]({marks['link'].record('attrs').text('href')})"
    return raw.replace(raw.strip(), text, 1)  # Markdown wants the spaces outside the marks.


def _list_item(kind: str, number: int, node: Record) -> str:
    if node.text("type") in _LISTS:  # Task lists nest directly, with no item between.
        return "  " + to_markdown(node).replace("\n", "\n  ")
    bullet = f"{number}. " if kind == "orderedList" else "- "
    box = ("[x] " if node.record("attrs").text("state") == "DONE" else "[ ] ") if kind == "taskList" else ""
    return bullet + box + _content(node, "\n").replace("\n", "\n" + " " * len(bullet))


def _table(node: Record) -> str:
    rows = [
        [" ".join(_content(cell).split()).replace("|", "\\|") for cell in row.records("content")]
        for row in node.records("content")
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows and [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def _leaf(kind: str, attributes: Record) -> str:
    if kind == "rule":
        return "---"
    if kind in ("media", "mediaInline"):
        return f"(attachment: {attributes.text('alt', 'url', 'id')})"
    if kind == "date":
        with suppress(ValueError, OverflowError, OSError):
            return datetime.fromtimestamp(int(attributes.text("timestamp")) / 1000, UTC).date().isoformat()
    return f"<{url}>" if (url := attributes.text("url")) else attributes.text("text", "shortName")
