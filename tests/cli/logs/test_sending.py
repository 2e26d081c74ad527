import threading

from app.cli.failures import Refused
from app.cli.logs.sending import KEPT_BYTES, LogSender
from app.cli.streams.events import Entry, Kind, Usage
from tests.patches.test_patches import Runner


def test_a_log_and_its_usage_outlast_a_server_that_is_down_and_a_reply_that_is_lost(dibs, team, agent):
    runner, task = Runner(agent), team.task()
    runner.start(task)
    was_refused, is_up, calls = threading.Event(), threading.Event(), []

    def send(path, arguments):
        if is_up.is_set():
            calls.append(
                agent.attempt({"/runs/log": "append_log"}.get(path, "report_usage"), **runner.own, **arguments)
            )
        if not is_up.is_set() or len(calls) == 2:
            was_refused.set()
            raise Refused.because("unreachable", "Down.", "")

    sender = LogSender(send)
    sender.add(Entry(Kind.OUTPUT, "first"))
    was_refused.wait()
    for number in range(40):
        sender.add(Entry(Kind.OUTPUT, "\n".join([f"{number} " + "\N{GRINNING FACE}" * 100] * 250)))
    sender.add(Entry(Kind.MESSAGE, "last"))
    sender.report(Usage(12, 0.5))
    is_up.set()
    sender.close(30)

    assert all(reply["ok"] for reply in calls)
    start, _, end = dibs("logs", task).partition("bytes left out")
    assert start.startswith("first\n0 ") and start.count("first") == 1 and end.endswith("\nlast\n")
    assert all(0.9 * KEPT_BYTES < len(part.encode()) < 1.2 * KEPT_BYTES for part in (start, end))
    assert vars(team.rows("SELECT tokens, cost_usd FROM runs WHERE workspace_id = %(ws)s")[0]) == {
        "tokens": 12,
        "cost_usd": 0.5,
    }
