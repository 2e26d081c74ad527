from datetime import UTC, datetime

from app.change import reading
from tests.patches.test_patches import Runner
from tests.steps import ask, finish, item_of, review, start
from tests.team import Team
from tests.transfer.moving import imported
from tests.worker import deliver_all

EVIDENCE = [{"kind": "commit", "uri": "abc123"}]


def audit(client, kind, **more):
    return [(row.get("taskId"), row["what"]) for row in client.list_audit(kind=kind, **more)["rows"]]


def go_to(clock, team, *moment):
    with reading(team.dibs) as r:
        now = r.now
    clock.advance(seconds=(datetime(*moment, tzinfo=UTC) - now).total_seconds())


def test_receipts_are_counted_by_what_backs_them(team, owner, agent):
    bare, worded = team.task(), team.task(verification=[{"type": "string_check", "contains": "Done"}])
    finish(agent, bare)
    finish(agent, worded)
    finish(agent, team.task(), artifacts=EVIDENCE)
    finish(agent, team.task(verification=[{"type": "string_check", "absent": "Done"}]), artifacts=EVIDENCE)
    deliver_all(team)
    for verdict in ("accept", "rework", "later"):
        owner.resolve_item(itemId=review(team, agent, artifacts=EVIDENCE)[1], verdict=verdict, note="Hm")
    figures = owner.get_insights()
    assert figures["receipts"] == {"unbacked": 2, "evidenced": 1, "accepted": 1, "rejected": 2, "pending": 1}
    assert audit(owner, "unevidenced") == [(worded, "unreviewed"), (bare, "unreviewed")]
    assert (figures["done"], figures["doneByAgents"]) == (4, 4)


def test_retries_refusals_and_overrides_are_listed_even_after_trashing(team, owner, agent, rival):
    task = team.task()
    start(agent, task)
    rival.refused.update_task(id=task, title="Mine")
    owner.update_task(id=task, priority="high")
    owner.force_release(id=task, reason="Wrong branch")
    finish(rival, task)
    owner.trash_task(id=task)
    assert audit(owner, "runs") == [(task, "completed"), (task, "forced")]
    assert audit(owner, "runs", who="Claude Code") == [(task, "forced")]
    assert audit(owner, "refused") == [(task, "refused")]
    assert [row["detail"] for row in owner.list_audit(kind="overrides")["rows"]] == ["Wrong branch", "priority"]
    (retried,) = owner.list_audit(kind="retried")["rows"]
    assert (retried["attempts"], retried["detail"]) == (2, "forced, completed")
    assert not any(Team().owner.get_insights()["audit"].values())


def test_a_step_carried_out_is_neither_untaken_nor_a_retry(team, owner, agent):
    approved, item = review(team, agent, nextStep="Deploy")
    owner.resolve_item(itemId=item, verdict="accept")
    assert audit(owner, "steps") == [(approved, "approved")]
    finish(agent, approved)
    declined, item = review(team, agent, nextStep="Mail everyone")
    owner.resolve_item(itemId=item, verdict="accept", approveNextStep=False)
    assert audit(owner, "steps") == [(declined, "not_approved")]
    assert audit(owner, "retried") == []


def test_time_and_cost_add_up_by_agent_and_project(team, owner, agent, rival, clock):
    owner.create_project(name="Web")
    for worker, project, minutes in ((agent, "Web", 10), (rival, "Web", 4), (agent, None, 1)):
        token = start(worker, team.task(projectId=project))
        clock.advance(minutes=minutes)
        worker.complete_task(leaseToken=token, outcome="Done", usage={"tokens": 10**12, "costUsd": 0.1 * minutes})
    owner.log_time(id="T-1", minutes=30)
    figures = owner.get_insights()

    def shares(name):
        return [(s["name"], s["seconds"] // 60, s["costUsd"], s["loggedSeconds"] // 60) for s in figures[name]]

    assert shares("agents") == [("Claude Code", 11, 1.1, 0), ("Codex", 4, 0.4, 0)]
    assert shares("projects") == [("Web", 14, 1.4, 30), ("No project", 1, 0.1, 0)]
    assert shares("people") == [("Owner", 0, 0, 30)]
    assert (figures["medianCycle"] // 60, figures["tokens"]) == (4, 3 * 10**12)
    assert owner.get_insights(projectId="Web")["runs"] == 2


def test_a_persons_cycle_starts_when_the_card_enters_doing(team, owner, clock):
    task = team.task()
    for column in ("Doing", "Done"):
        clock.advance(hours=2)
        owner.move_task(id=task, columnId=column)
    figures = owner.get_insights()
    assert (figures["done"], figures["doneByAgents"], figures["medianCycle"] // 60) == (1, 0, 120)


def test_days_are_the_workspaces_own_across_a_clock_change(team, owner, agent, clock):
    owner.update_workspace(timeZone="America/New_York")
    go_to(clock, team, 2040, 3, 11, 4)  # 23:00 on the 10th. The 11th has 23 hours.
    finish(agent, team.task())
    task = team.task()
    ask(agent, start(agent, task))
    clock.advance(hours=26)
    owner.resolve_item(itemId=item_of(team, task)["id"], answer="That one")
    days = [(b["day"], b["done"], round(b["waited"]["question"] / 3600)) for b in owner.get_insights(days=3)["buckets"]]
    assert days == [("2040-03-10", 1, 1), ("2040-03-11", 0, 23), ("2040-03-12", 0, 2)]
    middle = owner.get_insights(days=1, until="2040-03-11")
    assert (middle["done"], middle["waited"], middle["medianWait"]) == (0, 23 * 3600, None)
    assert owner.get_insights(until="2040-04-11")["waited"] == 0


def test_importing_finished_work_adds_no_throughput(team, owner, agent):
    imported(owner, "Title,Status\nLong ago,Done\nOpen,Todo\n")
    finish(agent, "T-2")
    assert owner.get_insights()["done"] == 1


def test_a_patch_counts_as_evidence(team, owner, agent):
    runner = Runner(agent)
    runner.complete(team.task())
    assert runner.submit() == "done"
    assert audit(owner, "unevidenced") == []
