"""Tool calls and their results as text."""

import json
import re

from app.cli.streams.events import Entry, Kind

# The argument that says most about a call, by the names that clients give it.
_MAIN_ARGUMENTS = ("command", "file_path", "filePath", "path", "pattern", "url", "query", "question", "description")
_EDIT_MARKS = {"old_string": "-", "oldString": "-", "new_string": "+", "newString": "+"}
_DIBS_PREFIX = re.compile(r"\Amcp_+dibs_+")


def tool_call(call: object, name: str, arguments: object) -> Entry:
    given = arguments if isinstance(arguments, dict) else {}
    main = next((given[key] for key in _MAIN_ARGUMENTS if isinstance(given.get(key), str)), "")
    headline = f"{_DIBS_PREFIX.sub('', name)} {main}".strip()
    return Entry(Kind.TOOL, headline, spelt_out(arguments), str(call))


def tool_result(call: object, content: object, *, failed: bool) -> Entry:
    return Entry(Kind.RESULT, text_in(content), call=str(call), failed=failed)


def spelt_out(arguments: object) -> str:
    """Every argument, whole. A command's `description` is left out: it is the agent's claim, and does nothing."""
    if not isinstance(arguments, dict):
        return "" if arguments is None else _as_text(arguments)
    rest = dict(arguments)
    lines = []
    if isinstance(rest.get("command"), str):
        rest.pop("description", None)
        lines += [rest.pop("command"), *([""] if rest else [])]
    for name, value in sorted(rest.items(), key=_place):
        text = _as_text(value)
        if name in _EDIT_MARKS:
            lines += [f"{_EDIT_MARKS[name]} {line}" for line in text.split("\n")]
        elif "\n" in text:
            lines += [f"{name}:", *(f"  {line}" for line in text.split("\n"))]
        else:
            lines.append(f"{name}: {text}")
    return "\n".join(lines)


def text_in(content: object) -> str:
    """Of text, or of content blocks as MCP and the model APIs nest them."""
    match content:
        case str():
            return content
        case list():
            return "\n".join(filter(None, map(text_in, content)))
        case {"text": str(text)} | {"message": str(text)}:
            return text
        case {"content": inner}:
            return text_in(inner)
        case {"type": str(kind)}:
            return f"[{kind}]"
    return ""


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _place(argument: tuple[str, object]) -> tuple[int, bool]:
    """Short arguments first, and the old text of an edit before the new."""
    name, value = argument
    return " -+".index(_EDIT_MARKS.get(name, " ")), "\n" in _as_text(value)
