"""An export's ids, numbers and people as they are in the workspace that it arrives in."""

import re
from collections.abc import Iterable

from app.db.tables.base import Json
from app.transfer.drafts import fingerprint

_ID = re.compile(r"[a-z]{1,8}_[0-9a-f]{16}")
_TASK_COLUMNS = {"number", "task", "parent", "depends_on", "copy_of"}
_TASK_LISTS = {"finished_tasks", "carried_tasks"}
_ACTOR_COLUMNS = {"assignee_id", "actor_id", "author_id", "raised_by_id", "settled_by_id", "follow_up_for"}
_ACTOR_COLUMNS |= {"reviewer_id"}
_ID_COLUMNS = {"id", "project_id", "sprint_id", "run_id", "comment_id"}
_HOLDING_IDS = {"data", "result", "body", "review", "fields", "collected"}


class Renaming:
    def __init__(self, workspace_id: int, ids: Iterable[str]) -> None:
        # Ids are unique on a server, so a copy needs its own. Derived, they are the same at a second import.
        self.ids = {old: f"{_prefix(old)}_{fingerprint(f'{workspace_id} {old}')}" for old in ids}
        self.numbers: dict[int, int] = {}
        self.actors: dict[str, str] = {}

    def row(self, row: Json) -> Json:
        """What it refers to and is not there becomes None."""
        renamed = dict(row)
        for name, value in row.items():
            if value is None:
                continue
            if name in _TASK_COLUMNS:
                renamed[name] = self.numbers.get(value)
            elif name in _TASK_LISTS:  # A purged task still counts, under a number that no task has.
                renamed[name] = [self.numbers.get(number, 0) for number in value]
            elif name in _ACTOR_COLUMNS:
                renamed[name] = self.actors.get(value)
            elif name in _ID_COLUMNS:
                renamed[name] = self.ids.get(value)
            elif name in _HOLDING_IDS and not isinstance(value, str):
                renamed[name] = self._within(value, depth=6)
        return renamed

    def _within(self, value: object, depth: int) -> object:
        if isinstance(value, str):
            return self.ids.get(value, value)
        if isinstance(value, dict) and depth:
            return {name: self._within(each, depth - 1) for name, each in value.items()}
        return [self._within(each, depth - 1) for each in value] if isinstance(value, list) and depth else value


def _prefix(old: str) -> str:
    return old.partition("_")[0] if _ID.fullmatch(old) else "x"
