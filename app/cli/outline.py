"""The plain layout of any part of a reply."""

import re
import textwrap
from typing import Any

from app.cli.terminal import relative

_NOT_FOR_READING = ("ok", "version", "columnId", "runId", "questionId", "cut", "earlierComments")
# Stored JSON comes back in no useful order.
_FIRST = ("question", "answer", "message", "receipt", "outcome", "checks", "artifacts", "claims", "notDone", "unknowns")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")


def outline(value: Any) -> str:
    """Whatever fields the server sends, one to a line, with their names in words."""
    if isinstance(value, dict) and "uri" in value:
        return f"{value['kind']} {value['uri']}"
    if isinstance(value, dict):
        names = value if "state" in value else sorted(value, key=lambda name: (*_FIRST, name).index(name))
        return "\n".join(_field(name, value[name]) for name in names if name not in _NOT_FOR_READING)
    if isinstance(value, list):
        return "\n".join("- " + textwrap.indent(outline(each), "  ").lstrip() for each in value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return relative(value) if _TIME.fullmatch(str(value)) else str(value)


def _field(name: str, value: Any) -> str:
    label = re.sub(r"(?=[A-Z])", " ", name.removesuffix("At") if name != "stopAt" else name).capitalize()
    text = ", ".join(value) if name in ("labels", "dependsOn", "reasons") else outline(value)
    if "\n" in text or text.startswith("- ") or isinstance(value, dict):
        return f"{label}:\n{textwrap.indent(text, '  ')}"
    return f"{label}: {text}"
