"""The pauses that every page shows."""

from dataclasses import dataclass

from app.db.tables.base import Pause
from app.db.tables.patches import Runner
from app.db.transactions import Reading
from app.runners.rules.pauses import paused_runners
from app.runners.rules.presence import REPLACED, full_name

_PAUSED = f"SELECT * FROM runners WHERE workspace_id = %(ws)s AND id = ANY(%(ids)s::text[]) AND NOT {REPLACED}"


@dataclass(frozen=True, slots=True)
class NamedPause:
    pause: Pause
    name: str | None
    """Of its project or runner. None for the workspace."""


def named_pauses(r: Reading, projects: dict[str, str]) -> list[NamedPause]:
    """The workspace's comes first."""
    names = dict(projects)
    if ids := paused_runners(r):
        names |= {runner.id: full_name(runner) for runner in r.all(Runner, _PAUSED, ids=ids)}
    found: list[NamedPause] = []
    for pause in r.workspace.pauses:
        if (key := pause["projectId"] or pause["runnerId"]) is None:
            found.insert(0, NamedPause(pause, None))
        elif key in names:
            found.append(NamedPause(pause, names[key]))
    return found
