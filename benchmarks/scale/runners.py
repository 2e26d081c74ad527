"""Watching and limiting runners."""

from benchmarks.scale.visit import Growth, Visit


def limiting_a_runner(v: Visit) -> None:
    key = v.arrange("register_runner", machine="laptop", command="claude", instance="measured")["runnerKey"]
    task = v.task()
    v.defer("set_budget", costUsd=1_000_000)
    v.defer("pause", projectId="Audit")
    run = v.defer("start_task", "with a pause and a budget", id=task, runnerKey=key)["runId"]
    v.defer("report_usage", runnerKey=key, runId=run, tokens=1000, costUsd=0.01)
    v.defer("list_runners", has="runners")
    v.defer("get_spending", has="days", growth=Growth.WITH_WORK)
    v.page("/agents", "laptop", limit_ms=15)
    v.page("/agents/spending", "laptop", growth=Growth.WITH_WORK)
    v.defer("resume", projectId="Audit")
    v.arrange("set_budget")
    v.defer("report_fault", runnerKey=key, runs=[run], message="Out of quota.", retrySeconds=5)
    v.defer("report_recovery", runnerKey=key)
    v.arrange("start_task", id=task)
    v.defer("stop_task", id=task, reason="Wrong task.")
    v.arrange("trash_task", by=v.owner, id=task)
    v.arrange("report_runner", runnerKey=key, stopped=True)
