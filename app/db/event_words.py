"""What was said in history: progress notes, questions, answers and the notes on verdicts. Search finds each."""

from collections.abc import Mapping

from app.db.events import EventType

REF = "e_"
"""In the search index, an event's `ref` is this and its `seq`."""
_FIELDS = ("question", "options", "answer", "ownWord", "note", "branch")


def said_in(type: str, data: Mapping[str, object] | None) -> str:
    # Other events' reasons are codes of Dibs's own.
    fields = ("reason",) if type == EventType.FORCE_RELEASED else _FIELDS
    values = [data[name] for name in fields if name in data] if data else []
    parts = [part for value in values for part in (value if isinstance(value, list) else [value])]
    return "\n".join(part for part in parts if isinstance(part, str))


def kind_of(type: str) -> str:
    if type == EventType.ASKED:
        return "question"
    return "answer" if type in (EventType.ANSWERED, EventType.QUESTION_CLOSED) else "note"
