"""What keeps ready work from starting: a pause, or a spent budget."""

from dataclasses import replace

from app.claims.rules.readiness import TaskFilter
from app.core.refusals import Refusal
from app.db.transactions import Reading
from app.runners.rules import pauses
from app.spending.rules.budgets import Budgets, budget_of

_PAUSED_AT_WORK = """SELECT runner_id FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL
    AND actor_id = %(actor)s AND runner_id = ANY(%(paused)s::text[]) LIMIT 1"""


class Limits:
    """Costs no query in a workspace that has no pause and no budget."""

    def __init__(self, r: Reading, runner_id: str | None = None) -> None:
        self._r, self._budgets = r, Budgets(r)
        if runner_id is None and (paused := pauses.paused_runners(r)):
            # A paused runner's command has the same connection, and must not take the work itself.
            runner_id = r.value(str, _PAUSED_AT_WORK, paused=paused)
        self._runner_id = runner_id

    def refusal(self, project_id: str | None = None) -> Refusal | None:
        """Why no work starts in this project. With none, why no work starts at all."""
        if pause := pauses.pause_on(self._r, project_id=project_id, runner_id=self._runner_id):
            return pauses.refusal(self._r, pause)
        budget = self._budgets.spent.get(None) or self._budgets.spent.get(project_id)
        return self._budgets.refusal(budget) if budget else None

    def narrow(self, wanted: TaskFilter) -> TaskFilter | Refusal:
        """The same filter, less the projects in which nothing starts. A refusal if that leaves nothing."""
        if refusal := self.refusal():
            return refusal
        closed = {*pauses.paused_projects(self._r), *self._budgets.spent}
        if not closed:
            return wanted
        projects = wanted.projects or (
            *self._r.values(str, "SELECT id FROM projects WHERE workspace_id = %(ws)s"),
            None,
        )
        if still_open := tuple(each for each in projects if each not in closed):
            return replace(wanted, projects=still_open)
        return self.refusal(projects[0]) or wanted


def is_limited(r: Reading, project_id: str | None) -> bool:
    """Whether the project is paused or has a budget, which its tasks would escape by leaving it."""
    return bool(project_id and (pauses.own_pause(r, project_id=project_id) or budget_of(r, project_id)))
