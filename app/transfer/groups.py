"""The projects and sprints that a file names: the board's own where a name or repository matches, else new ones."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime
from typing import TypedDict

from app.core.forges import repo_key
from app.core.ids import new_id
from app.core.names import name_key, named
from app.db.enums import SprintState
from app.db.tables.tasks import Project
from app.db.transactions import Reading
from app.tasks.rules.repositories import binding_on_caller
from app.transfer.backlog import Backlog, Stage


@dataclass(frozen=True, slots=True)
class _Group:
    id: str
    name: str


class NewProject(TypedDict):
    id: str
    name: str
    repo: str | None


class NewSprint(TypedDict):
    id: str
    name: str
    starts_on: date | None
    ends_on: date | None
    state: SprintState
    completed_at: datetime | None


def project_names(r: Reading) -> list[str]:
    return r.values(str, "SELECT name FROM projects WHERE workspace_id = %(ws)s ORDER BY name LIMIT 500")


class Groups:
    def __init__(self, r: Reading, backlog: Backlog) -> None:
        self._backlog, self._now = backlog, r.now
        projects = r.all(Project, "SELECT * FROM projects WHERE workspace_id = %(ws)s ORDER BY created_at, id")
        sprints = r.all(_Group, "SELECT id, name FROM sprints WHERE workspace_id = %(ws)s ORDER BY created_at")
        self._projects = {name_key(project.name): project.id for project in projects}
        self._projects |= {project.id: project.id for project in projects}
        by_repository: dict[str | None, list[Project]] = defaultdict(list)
        for project in projects:
            by_repository[project.repo_key].append(project)
        for name in {item.project for item in backlog.items} - {""}:
            if same_repository := by_repository.get(repo_key(backlog.repositories.get(name, name))):
                candidates = binding_on_caller(r, same_repository)
                self._projects[name_key(name)] = (named(candidates, name) or candidates)[0].id
        self._sprints = {name_key(sprint.name): sprint.id for sprint in sprints}
        self._unfinished = {item.sprint for item in backlog.items if item.stage is Stage.OPEN and not item.archived}
        self.new_projects: list[NewProject] = []
        self.new_sprints: list[NewSprint] = []

    def project(self, name: str) -> str | None:
        if name and name_key(name) not in self._projects:
            self._projects[name_key(name)] = made = new_id("p")
            self.new_projects.append({"id": made, "name": name, "repo": self._backlog.repositories.get(name)})
        return self._projects.get(name_key(name))

    def sprint(self, name: str) -> str | None:
        """One whose tasks are all finished is completed. None is made active: that is a person's choice."""
        if name and name_key(name) not in self._sprints:
            self._sprints[name_key(name)] = made = new_id("s")
            starts, ends = self._backlog.sprint_dates.get(name, (None, None))
            over = name not in self._unfinished
            self.new_sprints.append(
                {
                    "id": made,
                    "name": name,
                    "starts_on": starts,
                    "ends_on": ends,
                    "state": SprintState.COMPLETED if over else SprintState.PLANNED,
                    "completed_at": self._now if over else None,
                }
            )
        return self._sprints.get(name_key(name))
