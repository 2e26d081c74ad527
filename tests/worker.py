"""Carrying out the outbox in tests: here and now with `deliver_all`, or in a real worker process."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from app.db import signals
from app.db.sql import database
from tests.gunicorn import ROOT
from workers.jobs import deliver


def deliver_all(team):
    """Carry out this workspace's due rows, and those they cause, in this process."""
    while due := team.rows(
        """SELECT id FROM outbox WHERE workspace_id = %(ws)s AND run_at <= dibs_now()
           AND (held_until IS NULL OR held_until <= dibs_now()) ORDER BY run_at"""
    ):
        for row in due:
            deliver(row.id)


def eventually(look, seconds=30):
    """For what another process does and signals to nobody."""
    until = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < until, "It never happened."
        time.sleep(0.02)
    return found


def forget_other_work():
    """Other tests leave rows behind, some naming outside addresses. A real worker must never carry those out."""
    with database() as sql:
        sql.run("DELETE FROM outbox")
        sql.run("DELETE FROM webhooks")
        sql.run("UPDATE workspaces SET has_webhooks = false WHERE has_webhooks")
    signals.flush()
    signals.redis().flushall()


@dataclass
class Worker:
    process: subprocess.Popen
    log: Path


@contextmanager
def running_worker(folder, **environment):
    """`python -m workers`, which may reach 127.0.0.1. Call `forget_other_work` first."""

    def pulses():
        with database() as sql:
            return set(sql.values(str, "SELECT id FROM workers"))

    log, before = folder / "worker.log", pulses()
    with log.open("ab") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "workers"],
            cwd=ROOT,
            env=os.environ | {"DIBS_OUTBOUND_ALLOW": "127.0.0.1"} | environment,
            stdout=output,
            stderr=output,
        )
    try:
        eventually(lambda: pulses() - before or process.poll() is not None, 90)
        assert process.poll() is None, log.read_text()
        yield Worker(process, log)
    finally:
        process.terminate()
        process.wait(30)


@pytest.fixture
def worker(services, tmp_path):
    """A real worker for one test. It takes a few seconds to start, so most tests use `deliver_all`."""
    forget_other_work()
    with running_worker(tmp_path) as running:
        yield running
