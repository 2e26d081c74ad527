"""Why nobody would take a task that is ready in Todo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from app.db.enums import State
from app.db.tables.patches import Runner
from app.db.tables.tasks import Project, Task
from app.db.transactions import Reading
from app.http.pages.board.card_rows import CardRow
from app.runners.rules.pauses import own_pause
from app.runners.rules.presence import ONLINE, REPLACED, has_labels, takes_project
from app.spending.rules.budgets import Budgets

RECENT = timedelta(minutes=30)

_ONLINE = f"SELECT * FROM runners WHERE workspace_id = %(ws)s AND slots > 0 AND {ONLINE} AND NOT {REPLACED}"
# A runner's own calls do not make its connection a recent agent.
_AGENTS = """
    SELECT a.id, a.name, coalesce(u.last_call_at > greatest(%(since)s::timestamptz,
        (SELECT max(seen_at) + interval '1 minute' FROM runners WHERE workspace_id = %(ws)s AND actor_id = a.id)),
        false) AS is_recent
    FROM actors a LEFT JOIN usage u ON u.actor_id = a.id
    WHERE a.workspace_id = %(ws)s AND a.kind = 'connection' AND a.removed_at IS NULL AND a.scope IN ('write', 'full')"""


@dataclass(frozen=True, slots=True)
class _Agent:
    id: str
    name: str
    is_recent: bool


def why_untaken(r: Reading, tasks: Sequence[CardRow | Task]) -> Callable[[], dict[int, str]]:
    """By task number. It is read with the next statement, so it costs a page no round trip."""
    ready = [task for task in tasks if _is_ready(r, task)]
    if not ready:
        return dict
    read_runners, read_agents = r.ahead(Runner, _ONLINE), r.ahead(_Agent, _AGENTS, since=r.now - RECENT)
    read_projects, budgets = r.ahead(Project, "SELECT * FROM projects WHERE workspace_id = %(ws)s"), Budgets(r)

    def reasons() -> dict[int, str]:
        runners, agents = read_runners(), {agent.id: agent for agent in read_agents()}
        projects: dict[str | None, Project] = {project.id: project for project in read_projects()}
        found = {
            task.number: _held_back(r, task, budgets)
            or _why_no_agent(r, task, projects.get(task.project_id), runners, agents)
            for task in ready
            if task.assignee_id is None or task.assignee_id in agents  # A person's own task needs no agent.
        }
        return {number: why for number, why in found.items() if why}

    return reasons


def _is_ready(r: Reading, task: CardRow | Task) -> bool:
    is_held_up = task.blockers or task.blocked_by_ancestor or task.open_subtasks or task.trashed_at or task.archived_at
    is_for_later = task.repeat or (task.not_before and task.not_before > r.now)
    return task.state == State.TODO and not (is_held_up or is_for_later)


def _held_back(r: Reading, task: CardRow | Task, budgets: Budgets) -> str | None:
    if own_pause(r):
        return "The workspace is paused."
    if own_pause(r, project_id=task.project_id):
        return "Its project is paused."
    if None in budgets.spent:
        return "Today’s budget is spent."
    return "Its project’s budget for today is spent." if task.project_id in budgets.spent else None


def _why_no_agent(
    r: Reading, task: CardRow | Task, project: Project | None, runners: list[Runner], agents: dict[str, _Agent]
) -> str | None:
    allowed = [agents[task.assignee_id]] if task.assignee_id else agents.values()
    if not agents or any(agent.is_recent for agent in allowed):  # With no connection, only people use the board.
        return None
    if not (runners := [each for each in runners if task.assignee_id in (None, each.actor_id)]):
        if task.assignee_id:
            return f"It is assigned to {agents[task.assignee_id].name}, which has no runner online."
        return "No runner is online."
    if not (runners := [each for each in runners if takes_project(each, project)]):
        return f"No runner takes tasks of {project.name if project else 'no project'}."
    if not (labelled := [each for each in runners if has_labels(each, task.labels)]):
        return f"No runner takes it without the label {' and '.join(runners[0].labels)}."
    if not (unpaused := [each for each in labelled if not own_pause(r, runner_id=each.id)]):
        return "The runner that would take it is paused."
    return "The runner that would take it has a fault." if all(each.retry_at for each in unpaused) else None
