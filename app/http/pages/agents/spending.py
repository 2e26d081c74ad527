"""The Spending page, and its budgets."""

from datetime import timedelta

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from app.db.transactions import Change
from app.http.pages.edits import edits
from app.http.pages.outcomes import back
from app.http.pages.saving import save
from app.http.pages.shell import page_reading
from app.spending.operations import GetSpending, get_spending
from app.spending.rules.budgets import Budgets, as_usage, budget_of
from app.spending.rules.ledger import Usage

routes = Blueprint("spending", __name__)
routes.add_app_template_filter(as_usage)


@routes.get("/agents/spending")
def show() -> str:
    days = 30 if request.args.get("days") == "30" else 7
    with page_reading() as r:
        budgets = Budgets(r, even_with_none=True)
        report = get_spending(r, GetSpending(days=days))
        budgets.today(None)  # Read while the transaction is open.
    by_day = {row["day"]: row for row in report["days"]}
    dates = [r.today - timedelta(ago) for ago in range(days)]
    report["days"] = [by_day.get(day, {"day": day, "tokens": 0, "costUsd": 0}) for day in dates]
    return render_template(
        "agents/spending.html",
        days=days,
        report=report,
        total=sum((Usage(row["tokens"], row["costUsd"]) for row in report["days"]), Usage()),
        budgets=budgets,
        set_for={budget["projectId"]: budget for budget in r.workspace.budgets},
    )


@routes.post("/agents/budget")
def set_budget() -> ResponseReturnValue:
    project_id = request.form.get("projectId") or None

    def edited(c: Change) -> dict[str, object]:
        budget = budget_of(c, project_id)
        stored = {"costUsd": budget and budget["costUsd"], "tokens": budget and budget["tokens"]}
        return {**stored, **edits(stored)}

    save("set_budget", edited, projectId=project_id)
    return back("Saved the budget.", "/agents/spending")
