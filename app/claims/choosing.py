"""Which projects a start may take from. An agent sits in one checkout, so it is handed no other repository's work."""

from dataclasses import replace

from app.claims import refusals
from app.claims.rules.readiness import TaskFilter, next_ready
from app.core.forges import repo_key
from app.db.tables.tasks import Project, Task
from app.db.transactions import Reading
from app.tasks.rules.references import find_projects
from app.tasks.rules.repositories import binding_on_caller


def first_choice(
    r: Reading, project: str | None, repos: list[str] | None, labels: list[str] | None
) -> tuple[TaskFilter, list[Task]]:
    """What the caller may be handed, and the best such task if there is one."""
    if project:
        wanted = TaskFilter(tuple(each.id for each in find_projects(r, project)), labels)
        return wanted, next_ready(r, wanted)

    # Most boards have one repository at most, so the projects and the best task of all are read together.
    read_projects = r.ahead(Project, "SELECT * FROM projects WHERE workspace_id = %(ws)s ORDER BY name")
    wanted = TaskFilter(labels=labels)
    best = next_ready(r, wanted)
    projects = read_projects()
    with_repo = [each for each in projects if each.repo_key]
    if repos is None:
        binding = binding_on_caller(r, with_repo)
        keys = {each.repo_key for each in binding}
    else:
        binding, keys = [], {repo_key(address) for address in repos}
    must_choose = repos is None and len(keys) > 1
    allowed = [each.id for each in projects if not each.repo_key or (each.repo_key in keys and not must_choose)]
    if len(allowed) < len(projects):
        wanted = replace(wanted, projects=(*allowed, None))
        if best and best[0].project_id not in wanted.projects:
            best = next_ready(r, wanted)
    if must_choose and not best:
        raise refusals.several_repositories(binding)
    return wanted, best
