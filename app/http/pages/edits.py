"""Keeping a stale form from undoing someone else's edit. Call these under the write's lock, from `save`.

Each field travels with `was.NAME`, a fingerprint of what the person started from. So only what they changed is written,
and only a change to that same field by someone else stands in the way.
"""

from collections.abc import Mapping

from flask import request

from app.core.ids import hashed
from app.core.refusals import Code, Refusal, invalid
from app.core.replies import Reply
from app.http.pages.wording import listed, spoken


def fingerprint(value: object) -> str:
    return hashed(_text(value).strip()).hex()[:16]


def edits(stored: Mapping[str, object], *required: str) -> Reply:
    """The fields that the person changed, of those whose present values are in `stored`."""
    changed: Reply = {}
    theirs = []
    for name, now in stored.items():
        # A box that is not ticked sends nothing but its fingerprint.
        was, mine = _started_from(name), _text(request.form.getlist(name))
        if (was is None and name not in request.form) or fingerprint(mine) == was:
            continue
        if name in required and not mine.strip():
            raise invalid(name, f"The {spoken(name)} cannot be empty.", "Type one.")
        if fingerprint(now) not in (was, fingerprint(mine)):
            theirs.append({"name": name, "label": spoken(name), "text": _text(now), "was": fingerprint(now)})
        changed[name] = bool(mine) if isinstance(now, bool) else mine if mine.strip() else ""
    if theirs:
        what = listed([each["label"] for each in theirs])
        raise Refusal(Code.VERSION_CONFLICT, f"Someone else changed the {what}.", "Nothing was saved.", theirs=theirs)
    return changed


def _started_from(name: str) -> str | None:
    """After its own save, a form that is still open gives the text that it saved, behind an equals sign."""
    was = request.form.get(f"was.{name}")
    return fingerprint(was[1:]) if was and was.startswith("=") else was


def with_clear(changed: Mapping[str, object]) -> Reply:
    """As arguments: an operation ignores an empty field unless `clear` names it."""
    return {**changed, "clear": [name for name, value in changed.items() if value == ""]}


def refuse_unseen(name: str, value: object) -> None:
    """For a button that means a place in a text or a list, which must still be as the page showed it."""
    if request.form.get("seen") != fingerprint(value):
        raise Refusal(Code.VERSION_CONFLICT, f"The {name} changed just now.", "Look again, then repeat that.")


def _text(value: object) -> str:
    """As a form would send it, but for line breaks, which browsers turn into CRLF."""
    if isinstance(value, list):
        value = ", ".join(sorted(value))
    return ("on" if value is True else str(value or "")).replace("\r\n", "\n").replace("\r", "\n")
