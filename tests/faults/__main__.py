"""`python -m tests.faults`."""

import shutil
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import click
import orjson

from tests.faults.cluster import find_pgbouncer, running_cluster
from tests.faults.crashes import every_crash
from tests.faults.fleet import Fleet
from tests.faults.trial import AGENTS, Trial
from tests.faults.workload import Habits

TEMPLATES = 20


@click.command(context_settings={"show_default": True})
@click.option("--seconds", default=60, help="Work for at least this long.")
@click.option("--operations", default=0, help="And until this many calls have been answered.")
@click.option("--crashes", default=0, help="And until this many kills and flushes. Each kind comes at least once.")
@click.option("--every", default=3.0, help="Seconds between crashes, on average.")
@click.option("--max-seconds", default=3600, help="Stop then, whatever has been reached.")
@click.option("--pgbouncer", is_flag=True, help="Reach Postgres through the PgBouncer on PATH, in transaction mode.")
@click.option("--runners", default=0, help="Also run this many `dibs run`, which land patches, and kill them too.")
@click.option("--seed", default=1, help="Seeds what callers choose. Timing differs from run to run.")
def main(seconds, operations, crashes, every, max_seconds, pgbouncer, runners, seed):
    """Crash a throwaway cluster on loopback while agents work on it, then check the history against the promises."""
    if pgbouncer and not find_pgbouncer():
        raise click.UsageError("pgbouncer is not installed.")
    folder = Path(tempfile.mkdtemp(prefix="dibs-faults-"))
    click.echo(f"Logs are in {folder}, and stay there if the run fails.")
    with running_cluster(folder) as cluster, ExitStack() as stack:
        way = cluster.add_pgbouncer() if pgbouncer else "direct"
        crew, runners_crew = cluster.crews(2)
        for _ in range(2):
            cluster.add_server()
            cluster.add_worker()
        cluster.wait_for_servers()
        click.echo(f"{AGENTS} agents and a person, 2 web servers, 2 workers, 1 Postgres ({way}).")
        kinds = every_crash(cluster)
        fleet = stack.enter_context(Fleet(cluster, runners_crew, runners, seed).working()) if runners else None
        if fleet:
            kinds.append(fleet.kill_runner)
        with Trial(cluster, crew, Habits(templates=TEMPLATES), seed).set_up() as trial:
            began, said = time.monotonic(), set()

            def enough():
                passed = time.monotonic() - began
                if (minute := int(passed // 60)) and minute not in said:
                    said.add(minute)
                    click.echo(f"{minute} min: {trial.journal.answered:,} operations, {trial.crashes} crashes")
                return passed >= max_seconds or (passed >= seconds and is_far_enough())

            def is_far_enough():
                return trial.journal.answered >= operations and trial.crashes >= max(crashes, len(kinds))

            trial.work(enough, kinds, every)
            worked = time.monotonic() - began
            violations = (fleet.violations() if fleet else []) + trial.violations()
            trial.journal.errors += cluster.logged_errors()
    if fleet:
        click.echo(f"Runners' events: {_listed(Counter(event.type for event in fleet.events))}.")
    _report(trial, worked, violations)
    if violations or trial.journal.errors:
        _keep(folder / "calls.jsonl", trial.journal.calls)
        _keep(folder / "events.jsonl", (event._asdict() for event in trial.record.events))
        if fleet:
            _keep(folder / "runner-events.jsonl", (event._asdict() for event in fleet.events))
        raise SystemExit(1)
    shutil.rmtree(folder)
    if not is_far_enough():
        raise click.ClickException("Time ran out before it had gone as far as was asked.")


def _report(trial, seconds, violations):
    journal = trial.journal
    replies = [attempt.reply for call in journal.calls for attempt in call.attempts]
    click.echo(f"{journal.answered:,} operations answered in {seconds:.0f} s; {replies.count(None):,} more unknown.")
    calls = Counter(call.operation for call in journal.calls for attempt in call.attempts if attempt.reply)
    click.echo(f"Operations: {_listed(calls)}.")
    click.echo(f"Answers: {_listed(Counter(reply.get('code', 'ok') for reply in replies if reply))}.")
    click.echo(f"Events: {_listed(Counter(event.type for event in trial.record.events if event.task))}.")
    click.echo(f"Faults ({trial.crashes} crashes): {_listed(journal.faults)}.")
    click.echo(f"{trial.cluster.failed_starts} servers ended by themselves, and were started again.")
    for each in [*violations[:20], *journal.errors[:20]]:
        click.echo(each)
    click.echo(f"{len(violations)} violations, {len(journal.errors)} server errors.")


def _listed(counts):
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())


def _keep(path, rows):
    with path.open("wb") as file:
        file.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)


if __name__ == "__main__":
    main()
