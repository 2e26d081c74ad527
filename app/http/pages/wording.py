"""Names and refusals that were written for programs, in words for a person at a form."""

import re

from pydantic.alias_generators import to_snake

from app.core.refusals import Refusal

_NAMES = {
    "dueAt": "due date",
    "dependsOn": "dependencies",
    "estimateMinutes": "estimate",
    "needsReview": "review",
    "reviewMinutes": "review time",
    "stopAt": "stopping point",
    "verification": "checks",
    "capItems": "cap on items",
    "capMinutes": "cap on minutes",
    "carryToNew": "name",
    "repo": "repository",
    "url": "address",
    "body": "comment",
}
# A hint that names a tool or an argument, such as list_tasks or dependsOn, is no help at a form.
_FOR_AGENTS = re.compile(r"\b([a-z]+_(tasks?|sprints?|projects?|logs)|[a-z]+(Id|Key|Token|Date|Minutes|At|On))\b")


def spoken(name: str) -> str:
    return _NAMES.get(name) or to_snake(name).removesuffix("_id").replace("_", " ")


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def field_of(refusal: Refusal) -> str:
    """The form's field, where the refusal names one entry of it, as in `labels.0`."""
    return str(refusal.fields.get("field", "")).partition(".")[0]


def for_people(refusal: Refusal) -> tuple[str, str]:
    """Its message and hint."""
    path, name = refusal.fields.get("field"), spoken(field_of(refusal))
    if refusal.message == f"{path} is required." or "should have at least 1 character" in refusal.message:
        return f"Fill in the {name}.", ""
    if refusal.message.startswith(f"{path}: "):
        problem = re.sub(r"^(String|Input|List|Value) should", "it should", refusal.message.removeprefix(f"{path}: "))
        return f"{name.capitalize()}: {problem}", ""
    return refusal.message, "" if _FOR_AGENTS.search(refusal.hint) else refusal.hint
