"""An import of 10,000 tasks, while an agent in the same workspace keeps its lease alive."""

import csv
import json
import random
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from benchmarks.scale.agents import LOOP_MS
from benchmarks.scale.commands import Shell
from benchmarks.scale.seed import prose
from benchmarks.scale.visit import Case, Growth

TASKS = 10_000
_BETWEEN_HEARTBEATS = 0.05


def importing(dibs: Shell) -> None:
    file, chance = dibs.home / "tasks.csv", random.Random(4)
    batch = secrets.token_hex(3)
    with file.open("w", newline="") as opened:
        rows = csv.writer(opened)
        rows.writerow(["Id", "Title", "Description", "Status", "Priority", "Labels"])
        for n in range(TASKS):
            status, priority = chance.choice(["Backlog", "Todo", "Done", "Done"]), chance.choice(["High", "Low", ""])
            rows.writerow([f"{batch}-{n}", prose(chance, 6), prose(chance, 60), status, priority, f"l{n % 9}"])
    v, over = replace(dibs.v, door="REST"), threading.Event()
    lease = v.lease()

    def beat() -> None:
        while not over.wait(_BETWEEN_HEARTBEATS):
            v.call("report_progress", "during an import", leaseToken=lease, limit_ms=LOOP_MS)

    with ThreadPoolExecutor() as threads:
        beating = threads.submit(beat)
        try:
            case = Case("Command", "dibs import", f"{TASKS:,} tasks", Growth.WITH_WORK, 10_000)
            reply = json.loads(dibs("import", str(file), "--json", case=case))
        finally:
            over.set()
        beating.result()
    assert reply["created"] == TASKS, reply
    v.arrange("complete_task", leaseToken=lease, outcome="Done.")
