"""The Insights pages, and their exports."""

from datetime import date, timedelta
from urllib.parse import urlencode

from flask import Blueprint, Response, abort, render_template, request

from app.core.ids import task_id
from app.core.replies import Reply, iso
from app.core.spreadsheet import to_csv
from app.db.transactions import Reading
from app.http.pages.insights.charts import Chart, columns
from app.http.pages.shell import page_reading, shell
from app.http.pages.times import day
from app.insights.audit import LISTS, AuditRow, ListAudit, counted, listed
from app.insights.figures import get_insights
from app.insights.period import PeriodArgs, period_of

routes = Blueprint("insights", __name__, url_prefix="/insights")

_PREVIEW = 3
_LATEST_RUNS = 8
_ITEM_KINDS = ("question", "review", "stuck")
_SHARED_COLUMNS = ("title", "project", "who", "what", "detail")
_OWN_COLUMNS = {
    "runs": ("seconds", "tokens", "cost_usd", "branch"),
    "retried": ("attempts",),
    "refused": ("code",),
    "time": ("day", "seconds"),
}

Table = tuple[list[str], list[list[object]]]


@routes.get("")
def overview() -> str:
    args = PeriodArgs.parse(_query("days", "until", "projectId"))
    with page_reading() as r:
        figures, period = get_insights(r, args), period_of(r, args)
        previews = {
            kind: listed(r, period, kind, limit=_LATEST_RUNS if kind == "runs" else _PREVIEW)
            for kind, count in figures["audit"].items()
            if count and kind != "time"
        }
        frame = _frame(r, args)
    return render_template("insights/overview.html", f=figures, previews=previews, charts=_charts(figures), **frame)


@routes.get("/<kind>")
def one_list(kind: str) -> str:
    args = _list_args(kind)
    with page_reading() as r:
        period = period_of(r, args)
        rows, count = listed(r, period, kind, args.who, args.limit, args.offset), counted(r, period, kind, args.who)
        frame = _frame(r, args)
    return render_template("insights/list.html", kind=kind, rows=rows, count=count, **frame)


@routes.get("/<kind>.csv")
def export(kind: str) -> Response:
    args = _list_args("runs" if kind in ("days", "agents", "projects") else kind)
    with page_reading() as r:
        period = period_of(r, args)
        if kind in LISTS:
            table = _list_table(listed(r, period, kind, args.who), kind)
        else:
            table = _table(get_insights(r, args), kind)
    disposition = f'attachment; filename="dibs-{kind}-{period.first}-to-{period.last}.csv"'
    return Response(to_csv(*table), mimetype="text/csv", headers={"Content-Disposition": disposition})


def _query(*names: str) -> dict[str, str]:
    return {name: request.args[name] for name in names if request.args.get(name)}


def _list_args(kind: str) -> ListAudit:
    if kind not in LISTS:
        abort(404)
    return ListAudit.parse(_query("days", "until", "projectId", "who", "cursor") | {"kind": kind})


def _frame(r: Reading, args: PeriodArgs) -> dict[str, object]:
    """What the controls for the period and project need."""
    period, today = period_of(r, args), r.today
    kept = _query("days", "until", "projectId", "who")

    def link(path: str = request.path, **changed: object) -> str:
        query = urlencode({name: value for name, value in (kept | changed).items() if value})
        return f"{path}?{query}" if query else path

    later = period.last + timedelta(args.days)
    return {
        "args": args,
        "period": period,
        "link": link,
        "kept": kept,
        "earlier": link(until=period.first - timedelta(1)),
        "later": period.last < today and link(until=later if later < today else None),
        "projects": shell().projects,
    }


def _charts(figures: Reply) -> dict[str, Chart]:
    buckets = figures["buckets"]
    days: list[date] = [bucket["day"] for bucket in buckets]
    weekly = len(days) > 1 and (days[1] - days[0]).days > 1
    names = [f"Week from {day(each)}" if weekly else f"{each:%a} {day(each)}" for each in days]
    labels = [f"{each:%a}" if len(days) <= 7 and not weekly else f"{each.day} {each:%b}" for each in days]
    return {
        "done": columns(names, labels, [(b["doneByAgents"], b["done"] - b["doneByAgents"]) for b in buckets]),
        "cycle": columns(names, labels, [(b["medianCycle"],) for b in buckets], seconds=True),
        "waited": columns(names, labels, [[b["waited"].get(k, 0) for k in _ITEM_KINDS] for b in buckets], seconds=True),
    }


def _list_table(rows: list[AuditRow], kind: str) -> Table:
    names = (*_SHARED_COLUMNS, *_OWN_COLUMNS.get(kind, ()))
    cells = [[iso(row.at), row.task and task_id(row.task), *(getattr(row, name) for name in names)] for row in rows]
    return ["at", "task", *names], cells


def _table(figures: Reply, kind: str) -> Table:
    if kind == "days":
        header = ["day", "done", "done_by_agents", "median_cycle_seconds", "waited_seconds"]
        return header, [
            [b["day"], b["done"], b["doneByAgents"], b["medianCycle"], sum(b["waited"].values())]
            for b in figures["buckets"]
        ]
    return ["name", "runs", "completed", "seconds", "tokens", "cost_usd", "logged_seconds"], [
        [s["name"], s["runs"], sum(s["receipts"].values()), s["seconds"], s["tokens"], s["costUsd"], s["loggedSeconds"]]
        for s in figures[kind] + (figures["people"] if kind == "agents" else [])
    ]
