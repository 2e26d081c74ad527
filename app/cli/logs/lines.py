"""A log's entries in a terminal."""

import textwrap

from app.cli.streams.events import Entry, Kind


def as_text(entry: Entry, *, with_details: bool = False) -> str | None:
    """None for an entry that shows only with the details."""
    match entry.kind:
        case Kind.TOOL:
            return f"> {entry.text}" + (f"\n{_indented(entry.detail)}" if with_details and entry.detail else "")
        case Kind.RESULT if with_details:
            return _indented(f"{'Failed: ' if entry.failed else 'Result: '}{entry.text}")
        case Kind.RESULT:
            return _indented(f"Failed: {_last_line(entry)}") if entry.failed else None
        case Kind.NOTE:
            return f"[{entry.text}]"
        case Kind.DELIVERED:
            return f"[{entry.text}]\n{_indented(entry.detail)}"
    return entry.text


def _last_line(entry: Entry) -> str:
    return entry.text.strip().rpartition("\n")[2][:200]


def _indented(text: str) -> str:
    return textwrap.indent(text, "    ")
