"""The projects and sprints that a file names: the board's own where a name matches, else new ones."""

from typing import Any

from app.core.ids import new_id
from app.db.transactions import Reading
from app.transfer.backlog import Backlog, Stage


class Groups:
    def __init__(self, r: Reading, backlog: Backlog) -> None:
        self._backlog, self._now = backlog, r.now
        projects = r.all("SELECT id, name FROM projects WHERE workspace_id = %(ws)s")
        sprints = r.all("SELECT id, name FROM sprints WHERE workspace_id = %(ws)s ORDER BY created_at")
        self._projects = {project.name.casefold(): project.id for project in projects}
        self._sprints = {sprint.name.casefold(): sprint.id for sprint in sprints}
        self._unfinished = {item.sprint for item in backlog.items if item.stage is Stage.OPEN and not item.archived}
        self.new_projects: list[dict[str, Any]] = []
        self.new_sprints: list[dict[str, Any]] = []

    def project(self, name: str) -> str | None:
        if name and name.casefold() not in self._projects:
            self._projects[name.casefold()] = made = new_id("p")
            self.new_projects.append({"id": made, "name": name})
        return self._projects.get(name.casefold())

    def sprint(self, name: str) -> str | None:
        """One whose tasks are all finished is completed. None is made active: that is a person's choice."""
        if name and name.casefold() not in self._sprints:
            self._sprints[name.casefold()] = made = new_id("s")
            starts, ends = self._backlog.sprint_dates.get(name, (None, None))
            over = name not in self._unfinished
            self.new_sprints.append(
                {
                    "id": made,
                    "name": name,
                    "starts_on": starts,
                    "ends_on": ends,
                    "state": "completed" if over else "planned",
                    "completed_at": self._now if over else None,
                }
            )
        return self._sprints.get(name.casefold())
