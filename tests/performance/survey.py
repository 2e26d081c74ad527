"""Every operation and page on a large board, counted. It runs in a process of its own, on a database of its own,
because what other tests leave behind would change the planner's mind."""

import gc
import json
import socket
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from app.change import change
from app.core.actors import Caller
from app.db.migrate import migrate
from app.server import create_app
from app.tasks.rules.writing import rebuild_derived
from benchmarks.scale import agents, coverage, pages, planning
from benchmarks.scale.meter import Meter, in_process
from benchmarks.scale.seed import add_neighbours, seeded, vacuum
from benchmarks.scale.visit import arrive

TASKS = 10_000
USES_TO_SETTLE_A_PLAN = 6
DERIVED = "SELECT sum((blockers + 2 * open_subtasks) * number::bigint) FROM tasks WHERE workspace_id = %(ws)s"


def survey():
    migrate()
    site, meter = create_app(), Meter()
    gc.freeze()
    add_neighbours(50)
    board = seeded(TASKS)
    with change(Caller(board.workspace_id)) as c:
        derived = [c.value(object, DERIVED)]
        rebuild_derived(c)
        derived.append(c.value(object, DERIVED))
    vacuum()
    with socket.create_server(("127.0.0.1", 0)) as webhook:
        v = arrive(board, f"http://127.0.0.1:{webhook.getsockname()[1]}", in_process(site), meter)
        for story in agents.STORIES + planning.STORIES + pages.STORIES:
            for _ in range(0 if story is planning.auditing_a_year else USES_TO_SETTLE_A_PLAN):
                story(replace(v, measure=lambda case: nullcontext()))
            story(v)
    return {
        "derived": list(map(int, derived)),
        "missed": coverage.missed_operations(v.reached) + coverage.missed_pages(site, v.reached),
        "cases": {
            str(case): {"door": case.door, "growth": case.growth.value, "rows": work.rows}
            | {"trips": work.round_trips, "statements": work.statements}
            for case, (*_, work) in meter.work.items()
        },
    }


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(survey()))
