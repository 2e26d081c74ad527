"""The work that Postgres does for a call, counted instead of timed, from the plans that it really ran."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest.mock import patch
from weakref import WeakSet

import orjson
from flask import Flask
from psycopg.errors import Diagnostic
from psycopg.pq.abc import PGresult

from app.db.pipeline import Pipeline, Statement
from app.db.sql import database
from app.db.tables.base import Json
from benchmarks.scale.visit import Case, Send

GROWING = {"tasks", "dependencies", "runs", "items", "events", "comments", "memories", "search_texts", "time_logs"}
GROWING |= {"memory_stems"}
_EXPLAINING = """LOAD 'auto_explain'; SET auto_explain.log_min_duration = 0; SET auto_explain.log_level = notice;
    SET auto_explain.log_analyze = on; SET auto_explain.log_buffers = on; SET auto_explain.log_timing = off;
    SET auto_explain.log_format = json"""


@dataclass
class Work:
    round_trips: int = 0
    statements: int = 0
    plans: list[Json] = field(default_factory=list)

    @property
    def pages(self) -> int:
        return sum(pages_read(plan["Plan"]) for plan in self.plans)

    @property
    def rows(self) -> int:
        return sum(rows_read(plan["Plan"]) for plan in self.plans)


def pages_read(node: Json) -> int:
    return int(node["Shared Hit Blocks"] + node["Shared Read Blocks"])


def rows_read(node: Json) -> int:
    """From tables and indexes, whether or not they were wanted."""
    each = node["Actual Rows"] + node.get("Rows Removed by Filter", 0)
    own = (
        each * node["Actual Loops"]
        if node.get("Relation Name") in GROWING or "Bitmap Index" in node["Node Type"]
        else 0
    )
    return round(own) + sum(map(rows_read, node.get("Plans", ())))


class Meter:
    """For a server in this process. It needs a superuser's connection."""

    def __init__(self) -> None:
        self.work: dict[Case, list[Work]] = defaultdict(list)
        self._explaining: WeakSet[Pipeline] = WeakSet()
        self._now = Work()

    @contextmanager
    def __call__(self, case: Case) -> Iterator[None]:
        exchange, roll_back = Pipeline.exchange, Pipeline.roll_back
        with database():  # Borrowing reads what is left of the last call, whose plans are not this one's.
            pass
        work = self._now = Work()

        def counted(pipeline: Pipeline, statements: Sequence[Statement]) -> list[PGresult]:
            if threading.current_thread() is not threading.main_thread():  # The server's own chores.
                return exchange(pipeline, statements)
            if pipeline not in self._explaining:
                self._explaining.add(pipeline)
                pipeline.connection.execute(_EXPLAINING)
                pipeline.connection.add_notice_handler(self._hear)
            work.round_trips += 1
            work.statements += len(statements)
            return exchange(pipeline, statements)

        def awaited(pipeline: Pipeline) -> None:
            """Postgres tells the plan of a reading's last statement only as its transaction ends."""
            roll_back(pipeline)
            pipeline.drain()

        with patch.object(Pipeline, "exchange", counted), patch.object(Pipeline, "roll_back", awaited):
            yield
        self._now = Work()
        self.work[case].append(work)

    def _hear(self, notice: Diagnostic) -> None:
        if plan := (notice.message_primary or "").partition("plan:\n")[2]:
            self._now.plans.append(orjson.loads(plan))


def in_process(site: Flask) -> Send:
    client = site.test_client(use_cookies=False)

    def send(method: str, path: str, headers: dict[str, str], body: bytes | None) -> tuple[int, bytes]:
        response = client.open(path, method=method, headers=headers, data=body)
        return response.status_code, response.data

    return send
