"""The plain layout of any part of a reply."""

import re
import textwrap

from app.cli.terminal import relative

_NOT_FOR_READING = ("ok", "version", "columnId", "runId", "questionId", "byKind", "earlierComments")
# Stored JSON comes back in no useful order.
_FIRST = (
    *("by", "at", "from", "question", "answer", "message", "reasons", "stops", "unreadComments", "laterComments"),
    *("reworkNote", "briefChanges", "brief", "receipt", "failed", "outcome", "checks", "artifacts", "claims"),
    *("notDone", "unknowns"),
)
# A time is known by its field's name, since what people write may look like one.
_TIME_FIELD = re.compile(r"at|.*Until|(?!stopAt).*At")
_WRITERS = {"person": "a person", "agent": "an agent", "imported": "an import"}


def outline(value: object) -> str:
    """Whatever fields the server sends, one to a line, with their names in words.

    Text of several lines is indented below its name, so that it cannot pass for another field.
    """
    if isinstance(value, dict) and "uri" in value:
        return f"{value['kind']} {value['uri']}"
    if isinstance(value, dict):
        if "byKind" in value:
            value = value | {"by": f"{_WRITERS[value['byKind']]}, {one_line(value['by'])}", "id": None}
        names = value if "state" in value else sorted(value, key=lambda name: (*_FIRST, name).index(name))
        shown = [name for name in names if name not in _NOT_FOR_READING and value[name] is not None]
        return "\n".join(_field(name, value[name]) for name in shown)
    if isinstance(value, list):
        return "\n".join("- " + textwrap.indent(outline(each), "  ").lstrip() for each in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value)


def one_line(text: str) -> str:
    return " ".join(text.split())


def _field(name: str, value: object) -> str:
    if isinstance(value, str) and _TIME_FIELD.fullmatch(name):
        name, value = name.removesuffix("At"), relative(value) if "T" in value else value
    label = re.sub(r"(?=[A-Z])", " ", name).capitalize()
    is_inline = isinstance(value, list) and name in ("labels", "dependsOn", "reasons", "by")
    text = ", ".join(value) if isinstance(value, list) and is_inline else outline(value)
    if len(text.splitlines()) > 1 or text.startswith("- ") or isinstance(value, dict):
        return f"{label}:\n{textwrap.indent(text, '  ')}"
    return f"{label}: {text}"
