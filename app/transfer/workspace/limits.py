"""An export's budgets and pauses, and what its runs had cost."""

from app.core.actors import Scope
from app.core.replies import iso
from app.db.tables.base import Budget, Pause
from app.db.transactions import Change
from app.runners.rules.pauses import add_pause, own_pause
from app.spending.rules.budgets import put_budget
from app.spending.rules.ledger import count_imported
from app.transfer.workspace.arrival import Arrival


def take_limits(c: Change, arrival: Arrival, first_task: int) -> None:
    """Like the other settings, they are taken only into a workspace that never had a task."""
    count_imported(c, first_task)
    settings = arrival.document.settings
    if not arrival.is_first or not (settings.budgets or settings.pauses):
        return
    if c.actor.scope is not Scope.OWNER:
        arrival.warnings.append("Budgets and pauses are left as they are: only an owner's import brings those.")
        return
    projects: dict[str | None, str | None] = {None: None}
    projects |= {row["id"]: arrival.names.ids[row["id"]] for row in arrival.document.rows["projects"]}
    for budget in settings.budgets:
        if budget.project_id in projects:
            put_budget(c, Budget(projectId=projects[budget.project_id], costUsd=budget.cost_usd, tokens=budget.tokens))
    for pause in settings.pauses:
        if pause.project_id in projects and not own_pause(c, project_id=(here := projects[pause.project_id])):
            add_pause(c, Pause(projectId=here, runnerId=None, reason=pause.reason, by=pause.by, at=iso(c.now)))
