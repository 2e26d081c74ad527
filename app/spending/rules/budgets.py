"""Daily budgets. A day is the workspace's, in its time zone."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property

from app.core.refusals import Code, Refusal
from app.core.replies import lean
from app.db.tables.base import Budget
from app.db.tables.workspaces import Workspace
from app.db.transactions import Change, Reading
from app.inbox.rules.alerts import raise_alert, withdraw_alert
from app.spending.rules.ledger import Usage

ALERT_PREFIX = "budget:"

_SPENT = """SELECT project_id, sum(tokens)::bigint AS tokens, sum(cost_usd) AS cost_usd FROM daily_spending
    WHERE workspace_id = %(ws)s AND day = %(day)s GROUP BY 1"""


@dataclass(frozen=True, slots=True)
class _Spent:
    project_id: str
    tokens: int
    cost_usd: float


class Budgets:
    """The budgets against today's spending. It is read with the next statement, and only if there is a budget."""

    def __init__(self, r: Reading, *, even_with_none: bool = False) -> None:
        self._r = r
        self._ask = r.ahead(_Spent, _SPENT, day=r.today) if r.workspace.budgets or even_with_none else list

    @cached_property
    def _today(self) -> dict[str | None, Usage]:
        totals: dict[str | None, Usage] = defaultdict(Usage)
        for row in self._ask():
            for key in (row.project_id, None):
                totals[key] += Usage(row.tokens, row.cost_usd)
        return totals

    def today(self, project_id: str | None) -> Usage:
        """With no project, all that the workspace has used."""
        return self._today[project_id]

    def used(self, budget: Budget) -> Usage:
        return self.today(budget["projectId"])

    def share_used(self, budget: Budget) -> float:
        """Of whichever of its limits is nearer. At 1 it is spent."""
        used = self.used(budget)
        pairs = ((used.cost_usd, budget["costUsd"]), (used.tokens, budget["tokens"]))
        return max(amount / limit for amount, limit in pairs if limit)

    @cached_property
    def spent(self) -> dict[str | None, Budget]:
        """By project. None is the workspace."""
        return {each["projectId"]: each for each in self._r.workspace.budgets if self.share_used(each) >= 1}

    def refusal(self, budget: Budget) -> Refusal:
        return Refusal(
            Code.BUDGET_SPENT,
            f"Today's budget for {_name(self._r, budget)} is spent, so no new work starts.",
            "Finish what you hold, then tell your user. It starts afresh at resetsAt, or an owner can raise it.",
            projectId=budget["projectId"],
            budget=lean(costUsd=budget["costUsd"], tokens=budget["tokens"]),
            spent=self.used(budget).show(),
            resetsAt=self._r.instant(self._r.today + timedelta(days=1)),
        )


def budget_of(r: Reading, project_id: str | None) -> Budget | None:
    return next((each for each in r.workspace.budgets if each["projectId"] == project_id), None)


def put_budget(c: Change, budget: Budget) -> None:
    """One with no limit removes the budget."""
    others = [each for each in c.workspace.budgets if each["projectId"] != budget["projectId"]]
    c.update(Workspace, c.workspace, budgets=[*others, budget] if budget["costUsd"] or budget["tokens"] else others)
    if budget["projectId"] not in alert_spent_budgets(c):
        withdraw_alert(c, alert_key(c.today, budget["projectId"]))


def alert_spent_budgets(c: Change) -> dict[str | None, Budget]:
    budgets = Budgets(c)
    for project_id, budget in budgets.spent.items():
        raise_alert(
            c,
            key=alert_key(c.today, project_id),
            title=f"Today's budget for {_name(c, budget)} is spent",
            message=f"Runs have used {budgets.used(budget)} today, and the budget is {as_usage(budget)}. "
            "Live runs go on, but nothing new starts until tomorrow, unless an owner raises it on the Agents page.",
        )
    return budgets.spent


def as_usage(budget: Budget) -> Usage:
    return Usage(budget["tokens"] or 0, budget["costUsd"] or 0)


def alert_key(day: date, project_id: str | None) -> str:
    return f"{ALERT_PREFIX}{day}:{project_id or ''}"


def _name(r: Reading, budget: Budget) -> str:
    project = budget["projectId"] and r.value(
        str, "SELECT name FROM projects WHERE id = %(id)s", id=budget["projectId"]
    )
    return f"the project {project}" if project else "this workspace"
