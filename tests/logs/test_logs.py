import pytest

from app.change import change, reading
from app.logs.appending import KEPT_BYTES, delete_old_logs
from app.logs.reading import ReadLog, find_log, read_log
from tests.patches.test_patches import Runner


@pytest.fixture
def runner(team, agent):
    runner = Runner(agent)
    runner.start(team.task())
    return runner


def append(runner, part, *texts, **more):
    entries = [{"kind": "output", "text": text} for text in texts]
    return runner.agent.attempt("append_log", part=part, entries=entries, **runner.own | more)


def whole(team, task="T-1"):
    entries, after = [], 0
    with reading(team.dibs) as r:
        while (page := read_log(r, ReadLog.parse({"id": task, "after": after})))["entries"]:
            entries, after = entries + page["entries"], page["next"]
    return entries


def stored(team):
    with reading(team.dibs) as r:
        return find_log(r, 1)


def test_a_part_is_stored_once_as_it_was_sent_but_for_tokens(team, runner):
    for part, text in ((1, "  null"), (1, "again"), (2, "null"), (3, f"one\nuse {runner.lease}\n")):
        assert append(runner, part, text)["ok"]
    assert [entry["text"] for entry in whole(team)] == ["  null", "null", "one\nuse [secret removed]\n"]
    assert stored(team).stored.last_line == "use [secret removed]"


def test_a_log_takes_no_lock_and_makes_no_event(team, runner):
    before = team.history("T-1")
    with change(team.dibs):
        assert append(runner, 1, "Hello")["ok"]
    assert team.history("T-1") == before


def test_the_first_and_last_megabyte_are_kept(team, runner):
    for part in range(1, 41):
        append(runner, part, *[f"{part:<10000}"] * 10)
    entries = whole(team)
    (gap,) = [at for at, entry in enumerate(entries) if entry["kind"] == "gap"]
    assert (entries[0]["text"].strip(), entries[-1]["text"].strip()) == ("1", "40")
    assert all(KEPT_BYTES <= 10_000 * count <= KEPT_BYTES + 100_000 for count in (gap, len(entries) - gap - 1))
    assert entries[gap]["bytes"] == (400 - len(entries) + 1) * 10_032


def test_a_log_is_forgotten_after_30_days(team, runner, clock):
    append(runner, 1, "Hello")
    for days, is_kept in ((29, True), (2, False)):
        clock.advance(days=days)
        delete_old_logs()
        assert bool(stored(team)) == is_kept
    assert not team.rows("SELECT task FROM log_parts WHERE workspace_id = %(ws)s")


def test_a_log_is_live_until_it_is_finished_or_its_runner_is_plainly_gone(team, runner, clock):
    append(runner, 1, "Hello")
    runner.agent.release_task(leaseToken=runner.lease)
    assert stored(team).is_live
    clock.advance(minutes=1)
    assert not stored(team).is_live
    append(runner, 2, last=True), append(runner, 3, "Late")
    assert not stored(team).is_live and len(whole(team)) == 1


def test_only_the_runs_own_runner_writes_its_log_and_only_so_much_at_once(team, runner, agent):
    assert append(runner, 1, "Forged", runnerKey=Runner(agent).key)["code"] == "not_found"
    assert append(runner, 1, *["x" * 20_000] * 14)["field"] == "entries"
    assert not stored(team)
