"""Watching and limiting runners."""

from app.change import change
from app.runners.listing import LISTED_FOR
from benchmarks.scale.visit import Growth, Visit

# The Agents page has a card for each runner, and other stories leave one behind every time that they are told.
_RUNNERS_SHOWN = 20
_RETIRE_THE_REST = f"""UPDATE runners SET seen_at = %(long_ago)s, stopped_at = %(long_ago)s WHERE id IN (
    SELECT id FROM runners WHERE workspace_id = %(ws)s ORDER BY started_at DESC OFFSET {_RUNNERS_SHOWN})"""


def limiting_a_runner(v: Visit) -> None:
    for _ in range(_RUNNERS_SHOWN - 1):
        v.arrange("register_runner", machine="laptop", command="claude")
    key = v.arrange("register_runner", machine="laptop", command="claude", instance="measured")["runnerKey"]
    with change(v.agent.caller) as c:
        c.defer(_RETIRE_THE_REST, long_ago=c.now - LISTED_FOR)
    task = v.task()
    v.call("set_budget", costUsd=1_000_000)
    v.call("pause", projectId="Audit")
    run = v.call("start_task", "with a pause and a budget", id=task, runnerKey=key)["runId"]
    v.call("report_usage", runnerKey=key, runId=run, tokens=1000, costUsd=0.01)
    v.call("list_runners", has="runners")
    v.call("get_spending", has="days", growth=Growth.WITH_WORK)
    v.page("/agents", "laptop", f"/agents with {_RUNNERS_SHOWN} runners", limit_ms=15)
    v.page("/agents/spending", "laptop", growth=Growth.WITH_WORK)
    v.call("resume", projectId="Audit")
    v.arrange("set_budget")
    v.call("report_fault", runnerKey=key, runs=[run], message="Out of quota.", retrySeconds=5)
    v.call("report_recovery", runnerKey=key)
    v.arrange("start_task", id=task)
    v.call("stop_task", id=task, reason="Wrong task.")
    v.arrange("trash_task", by=v.owner, id=task)
    v.arrange("report_runner", runnerKey=key, stopped=True)
