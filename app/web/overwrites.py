"""Forms that carry each field's old text as `was.NAME`, so that one person's save never undoes another's unseen."""

from collections.abc import Iterable, Mapping

from flask import request

from app.refusals import Code, Refusal


def edits(names: Iterable[str], stored: Mapping[str, object]) -> dict[str, str]:
    """The fields that the person changed. Refuses one that somebody else has changed since the page was drawn."""
    changed = {}
    for name in names:
        mine, was, now = map(_plain, (request.form.get(name), request.form.get(f"was.{name}"), stored.get(name)))
        if mine == was:
            continue
        if now not in (was, mine):
            message = f"Someone else has just changed the {name}, to: {now or 'nothing'}"
            raise Refusal(Code.VERSION_CONFLICT, message, "Copy your text, then reload the page.", field=name)
        changed[name] = mine
    return changed


def _plain(value: object) -> str:
    return str(value or "").replace("\r\n", "\n").strip()
