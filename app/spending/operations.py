"""Reporting usage, setting budgets, and reading what was spent."""

from datetime import timedelta

from pydantic import Field

from app.change import change
from app.claims.receipt import Usage as ReportedUsage
from app.core.actors import Caller, Scope
from app.core.arguments import Args, Name, Reference, WriteArgs
from app.core.catalogue import operation
from app.core.replies import Reply, lean
from app.db.events import EventType
from app.db.outbox import chore
from app.db.sql import database
from app.db.tables.base import Budget
from app.db.tables.runs import ACTIVE_ALERT, Run
from app.db.transactions import Change, Reading
from app.inbox.rules.alerts import withdraw_alert
from app.patches.senders import run_of_runner
from app.runners.keys import AsRunner, runner_of
from app.spending.rules.budgets import ALERT_PREFIX, Budgets, alert_key, alert_spent_budgets, budget_of, put_budget
from app.spending.rules.ledger import COST, TOKENS, count_usage, usage_of
from app.tasks.rules.references import find_project

LISTED = 50
LISTED_TASKS = 10

_SUMS = 'sum(s.tokens)::bigint AS tokens, round(sum(s.cost_usd)::numeric, 6)::float AS "costUsd"'
_IN_PERIOD = "WHERE s.workspace_id = %(ws)s AND s.day > %(before)s"
_COSTLIEST = f"ORDER BY sum(s.cost_usd) DESC, sum(s.tokens) DESC, 1 LIMIT {LISTED}"
_BY = {
    "days": f"SELECT day, {_SUMS} FROM daily_spending s {_IN_PERIOD} GROUP BY 1 ORDER BY 1",
    "projects": f"""SELECT p.name, p.id, {_SUMS} FROM daily_spending s LEFT JOIN projects p ON p.id = s.project_id
        {_IN_PERIOD} GROUP BY 1, 2 {_COSTLIEST}""",
    "runners": f"SELECT spender AS name, {_SUMS} FROM daily_spending s {_IN_PERIOD} GROUP BY 1 {_COSTLIEST}",
}
_BY_TASK = f"""SELECT 'T-' || s.task AS id, t.title, s.tokens, s."costUsd" FROM (
        SELECT task, {_SUMS} FROM (
            SELECT task, coalesce({TOKENS}, 0) AS tokens, coalesce({COST}, 0) AS cost_usd FROM (
                SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at >= %(start)s
                UNION ALL SELECT * FROM runs WHERE workspace_id = %(ws)s AND ended_at IS NULL) r) s
        WHERE tokens > 0 OR cost_usd > 0 GROUP BY 1 ORDER BY 3 DESC, 2 DESC, 1 LIMIT {LISTED_TASKS}) s
    JOIN tasks t ON t.workspace_id = %(ws)s AND t.number = s.task ORDER BY 4 DESC, 3 DESC, s.task"""
_ALERTS_OF_PAST_DAYS = f"""SELECT i.workspace_id, i.alert_key FROM items i JOIN workspaces w ON w.id = i.workspace_id
    WHERE {ACTIVE_ALERT} AND starts_with(alert_key, %(prefix)s)
      AND NOT starts_with(alert_key, %(prefix)s || to_char(dibs_now() AT TIME ZONE w.time_zone, 'YYYY-MM-DD'))"""


class ReportUsage(ReportedUsage, AsRunner):
    run_id: Name


@operation(Scope.WRITE, "POST /runs/usage", tool=False)
def report_usage(c: Change, args: ReportUsage) -> Reply:
    """A runner passes on its client's totals for one run so far. They never fall, so a repeat counts nothing twice."""
    run = run_of_runner(c, runner_of(c, args.runner_key), args.run_id)
    counted = usage_of(run)
    if args.tokens is not None:
        c.update(Run, run, tokens=max(args.tokens, run.tokens or 0))
    if args.cost_usd is not None:
        c.update(Run, run, cost_usd=max(args.cost_usd, run.cost_usd or 0.0))
    count_usage(c, run, counted)
    used, spent = usage_of(run), alert_spent_budgets(c)
    if used.tokens < counted.tokens or used.cost_usd < counted.cost_usd:  # The receipt had claimed too much.
        for project_id in {budget["projectId"] for budget in c.workspace.budgets} - spent.keys():
            withdraw_alert(c, alert_key(c.today, project_id))
    return {"usage": used.show()}


class SetBudget(WriteArgs):
    project_id: Reference | None = None
    cost_usd: float | None = Field(None, ge=0.0001, le=10**6)
    tokens: int | None = Field(None, ge=1, le=10**12)


@operation(Scope.OWNER, "POST /budgets")
def set_budget(c: Change, args: SetBudget) -> Reply:
    """Set the daily budget of the workspace or a project. With no amount, remove it."""
    project_id = find_project(c, args.project_id).id if args.project_id else None
    budget = Budget(projectId=project_id, costUsd=args.cost_usd, tokens=args.tokens)
    if budget != (budget_of(c, project_id) or Budget(projectId=project_id, costUsd=None, tokens=None)):
        c.event(EventType.BUDGET_SET, **budget)
        put_budget(c, budget)
    return {"budgets": _show_budgets(c)}


class GetSpending(Args):
    days: int = Field(7, ge=1, le=366)


@operation(Scope.READ, "GET /spending", tool=False)
def get_spending(r: Reading, args: GetSpending) -> Reply:
    """What runs have cost lately, by day, project and runner, with the ten costliest tasks and the budgets."""
    before = r.today - timedelta(days=args.days)
    totals = {name: [lean(**row) for row in r.records(query, before=before)] for name, query in _BY.items()}
    tasks = r.records(_BY_TASK, start=r.instant(before + timedelta(days=1)))
    return {**totals, "tasks": tasks, "budgets": _show_budgets(r)}


def _show_budgets(r: Reading) -> list[Reply]:
    budgets = Budgets(r)
    return [
        lean(**each, today=budgets.used(each).show(), spent=each["projectId"] in budgets.spent)
        for each in r.workspace.budgets
    ]


@chore
def withdraw_yesterdays_alerts() -> None:
    with database() as sql:
        old = sql.records(_ALERTS_OF_PAST_DAYS, prefix=ALERT_PREFIX)
    for alert in old:
        with change(Caller(alert["workspace_id"])) as c:
            withdraw_alert(c, alert["alert_key"])
