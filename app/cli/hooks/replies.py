"""Finding Dibs's replies in what a client says about a tool call, and wording them for the model."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

LOOP_TOOLS = ("start_task", "report_progress", "request_input", "complete_task", "release_task")


def dibs_reply(event: dict[str, Any]) -> dict[str, Any]:
    """The reply, if this event is the model's own call of the loop.

    A token that it merely read, in a log say, belongs to another process.
    """
    if not event.get("tool_name", "").endswith(LOOP_TOOLS):
        return {}
    return next(_replies(event.get("tool_response", event.get("tool_output"))), {})


def _replies(wrapped: Any) -> Iterator[dict[str, Any]]:
    """Each client wraps the text its own way: in blocks, in tags, or as JSON within JSON."""
    if isinstance(wrapped, str):
        if opening := re.search(r"[{\[]", wrapped):
            with suppress(ValueError):
                yield from _replies(json.JSONDecoder().raw_decode(wrapped, opening.start())[0])
    elif isinstance(wrapped, dict) and "ok" in wrapped:
        yield wrapped
    elif isinstance(wrapped, dict | list):
        for part in wrapped.values() if isinstance(wrapped, dict) else wrapped:
            yield from _replies(part)


def news_in(reply: dict[str, Any]) -> dict[str, str]:
    """Each answer and comment, by a key that tells it from the others.

    They stay JSON, so that what people and other agents wrote is set apart from Dibs's own words.
    """
    answers = [reply] if reply.get("answered") else reply.get("answers", [])
    return {
        each.get("questionId") or each["id"]: f"{kind}: {json.dumps(each, ensure_ascii=False)}"
        for kind, entries in (("A question was answered", answers), ("New comment", reply.get("comments", [])))
        for each in entries
    }
