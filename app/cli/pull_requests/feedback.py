"""Changes that were requested on GitHub. Anyone may comment there, so only people with write access are relayed."""

from collections.abc import Collection
from functools import cache

from app.cli.failures import Json
from app.cli.pull_requests.github import GitHub

_DECISIONS = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")


def requested_changes(github: GitHub, number: int, relayed: Collection[str]) -> dict[str, str]:
    """Each text that is new, by its id. Comments go along with a request for changes, and send nothing back alone."""
    can_write = cache(github.can_write)

    def new_from_writers(kind: str, entries: list[Json]) -> dict[str, Json]:
        by_id = {f"{kind} {entry['id']}": entry for entry in entries if entry["user"]}
        return {key: entry for key, entry in by_id.items() if key not in relayed and can_write(_author(entry))}

    reviews = [review for review in github.reviews(number) if review["user"]]
    latest = {_author(review): review for review in reviews if review["state"] in _DECISIONS}
    if not new_from_writers("review", [each for each in latest.values() if each["state"] == "CHANGES_REQUESTED"]):
        return {}
    # A pending review is the user's own draft, and a dismissed one has been set aside.
    void = {review["id"] for review in reviews if review["state"] in ("PENDING", "DISMISSED")}
    texts = {}
    for key, review in new_from_writers("review", [each for each in reviews if each["id"] not in void]).items():
        if review["state"] == "CHANGES_REQUESTED":
            texts[key] = f"{_author(review)} requested changes. {review['body']}".strip()
        elif review["body"]:
            texts[key] = f"{_author(review)}: {review['body']}"
    on_lines = [each for each in github.line_comments(number) if each["pull_request_review_id"] not in void]
    for key, comment in new_from_writers("line", on_lines).items():
        line = comment.get("line") or comment.get("original_line")
        texts[key] = f"{_author(comment)}, on {comment['path']}{f':{line}' if line else ''}: {comment['body']}"
    for key, comment in new_from_writers("comment", github.comments(number)).items():
        texts[key] = f"{_author(comment)}: {comment.get('body', '')}"
    return texts


def _author(entry: Json) -> str:
    return str(entry["user"]["login"])
