"""Watching and limiting runners."""

from benchmarks.scale.visit import Growth, Visit


def limiting_a_runner(v: Visit) -> None:
    key = v.arrange("register_runner", machine="laptop", command="claude", instance="measured")["runnerKey"]
    task = v.task()
    v.call("set_budget", costUsd=1_000_000)
    v.call("pause", projectId="Audit")
    run = v.call("start_task", "with a pause and a budget", id=task, runnerKey=key)["runId"]
    v.call("report_usage", runnerKey=key, runId=run, tokens=1000, costUsd=0.01)
    v.call("list_runners", has="runners")
    v.call("get_spending", has="days", growth=Growth.WITH_WORK)
    v.page("/agents", "laptop", limit_ms=15)
    v.page("/agents/spending", "laptop", growth=Growth.WITH_WORK)
    v.call("resume", projectId="Audit")
    v.arrange("set_budget")
    v.call("report_fault", runnerKey=key, runs=[run], message="Out of quota.", retrySeconds=5)
    v.call("report_recovery", runnerKey=key)
    v.arrange("start_task", id=task)
    v.call("stop_task", id=task, reason="Wrong task.")
    v.arrange("trash_task", by=v.owner, id=task)
    v.arrange("report_runner", runnerKey=key, stopped=True)
