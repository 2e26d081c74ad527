import pytest

from tests.steps import ask, finish, review, start

CHECK = {"type": "string_check", "contains": "tested"}
MODES = ["off", "warn", "protect", "enforce"]


def write_past_a_live_run(team, agent, clock):
    task = team.task()
    start(team.agent("Holder"), task)
    return task, agent.attempt("update_task", id=task, title="New")


def write_under_an_expired_lease(team, agent, clock):
    task = team.task()
    token = start(agent, task)
    clock.advance(minutes=21)
    return task, agent.attempt("update_task", id=task, title="New", leaseToken=token)


def write_under_a_superseded_lease(team, agent, clock):
    task = team.task()
    token = start(agent, task)
    agent.release_task(leaseToken=token)
    start(agent, task)
    return task, agent.attempt("update_task", id=task, title="New", leaseToken=token)


def move_to_done_without_a_lease(team, agent, clock):
    task = team.task()
    return task, agent.attempt("move_task", id=task, columnId="Done")


def edit_a_free_task(team, agent, clock):
    task = team.task()
    return task, agent.attempt("update_task", id=task, title="New")


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("write", "code", "under_protect"),
    [
        (write_past_a_live_run, "locked_by_other", "refused"),
        (write_under_an_expired_lease, "lock_expired", "refused"),
        (write_under_a_superseded_lease, "stale_lock", "refused"),
        (move_to_done_without_a_lease, "lock_required", "refused"),
        (edit_a_free_task, "lock_required", None),
    ],
)
def test_the_mode_decides(team, agent, owner, clock, configure, mode, write, code, under_protect):
    configure(lock_enforcement=mode)
    task, reply = write(team, agent, clock)
    expected = {"off": None, "warn": "warned", "protect": under_protect, "enforce": "refused"}[mode]
    events = owner.get_task_history(id=task)["events"]
    logged = [(event["type"], event["code"]) for event in events if "code" in event]
    assert logged == ([(expected, code)] if expected else [])
    assert reply.get("code") == (code if expected == "refused" else None)
    assert (events[-1]["type"] in ("updated", "moved")) == (expected != "refused")


@pytest.mark.parametrize("mode", MODES)
def test_the_loop_is_fenced_in_every_mode(team, agent, clock, configure, mode):
    configure(lock_enforcement=mode)
    token = start(agent, team.task())
    clock.advance(minutes=21)
    calls = {
        "report_progress": {},
        "release_task": {},
        "request_input": {"question": "?"},
        "complete_task": {"outcome": "."},
    }
    assert {agent.attempt(name, leaseToken=token, **more)["code"] for name, more in calls.items()} == {"lease_lost"}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("leased", [True, False])
@pytest.mark.parametrize(
    ("fields", "edit"),
    [
        ({"needsReview": True}, {"needsReview": False}),
        ({"needsReview": True}, {"clear": ["needs_review"]}),
        ({"needsReview": True}, {"columnId": "Done"}),
        ({"verification": [CHECK]}, {"verification": []}),
        ({"verification": [CHECK]}, {"verification": [CHECK | {"contains": "e"}]}),
        ({"verification": [CHECK]}, {"columnId": "Done"}),
        ({"projectId": "Strict"}, {"clear": ["projectId"]}),
        ({"projectId": "Strict"}, {"columnId": "Done"}),
    ],
)
def test_no_agent_gets_round_a_person(team, agent, owner, configure, mode, leased, fields, edit):
    configure(lock_enforcement=mode)
    owner.create_project(name="Strict", needsReview=True)
    task = team.task(**fields)
    token = start(agent, task) if leased else None
    before = owner.fetch(id=task)["version"]
    assert agent.refused.update_task(id=task, title="New", leaseToken=token, **edit)["code"] == "forbidden"
    assert (owner.fetch(id=task)["version"], team.history(task)[-1]) == (before, "refused")


def test_an_edit_and_its_move_are_refused_together(team, agent, owner, configure):
    configure(lock_enforcement="off")
    task = team.task()
    assert agent.refused.update_task(id=task, needsReview=True, columnId="Done")["code"] == "forbidden"
    assert "needsReview" not in owner.fetch(id=task)
    assert agent.refused.create_task(title="T", needsReview=True, columnId="Done")["code"] == "forbidden"


def test_an_agent_may_strengthen_checks(team, agent):
    more = [CHECK, {"type": "human_checklist", "items": ["Read it"]}]
    assert agent.update_task(id=team.task(verification=[CHECK]), verification=more)["task"]["verification"] == more


@pytest.mark.parametrize("mode", MODES)
def test_a_task_in_a_persons_hands_takes_only_comments(team, agent, rival, owner, configure, mode):
    configure(lock_enforcement=mode)
    in_review, _ = review(team, agent)
    approved, item = review(team, agent, nextStep="Deploy.")
    owner.resolve_item(itemId=item, verdict="accept")
    waiting = team.task()
    token = start(agent, waiting)
    ask(agent, token)
    for task in (in_review, approved, waiting):
        assert rival.refused.update_task(id=task, title="New")["code"] == "forbidden"
        assert rival.refused.move_task(id=task, columnId="Backlog")["code"] == "forbidden"
        rival.add_comment(id=task, body="A thought.")
    agent.update_task(id=waiting, title="New", leaseToken=token)


def test_only_people_reopen(team, agent, owner):
    task = team.task()
    finish(agent, task)
    assert agent.refused.move_task(id=task, columnId="Todo")["code"] == "forbidden"
    assert owner.move_task(id=task, columnId="Todo")["task"]["state"] == "todo"


def test_an_owner_overrides_a_live_run_and_a_member_does_not(team, agent, owner):
    task = team.task()
    token = start(agent, task)
    assert team.person().refused.update_task(id=task, title="New")["holder"] == agent.name
    assert owner.refused.update_task(id=task, title="New", override=False)["code"] == "locked_by_other"
    owner.update_task(id=task, title="New")
    assert owner.get_task_history(id=task)["events"][-1]["override"] is True
    assert team.history(task) == ["created", "started", "refused", "updated"]
    agent.report_progress(leaseToken=token)


def test_a_stale_version_is_refused_with_the_current_one(team, agent, rival):
    task = team.task()
    rival.update_task(id=task, priority="high", expectedVersion=1)
    refusal = agent.refused.update_task(id=task, title="New", expectedVersion=1)
    assert (refusal["code"], refusal["version"]) == ("version_conflict", 2)
    written = agent.update_task(id=task, title="New")["task"]
    assert (written["title"], written["priority"]) == ("New", "high")


@pytest.mark.parametrize("operation", ["move_task", "update_task"])
@pytest.mark.parametrize("column", ["Todo", "Done"])
def test_repeating_the_move_that_ended_a_run_returns_its_first_result(team, agent, operation, column):
    task = team.task(dueAt="2030-01-01T12:00:00Z")
    move = {"id": task, "leaseToken": start(agent, task), "columnId": column}
    assert agent.expect(True, operation, **move) == agent.expect(True, operation, **move)
    assert team.history(task) == ["created", "started", "moved"]
    assert agent.refused.release_task(leaseToken=move["leaseToken"])["code"] == "lease_lost"
    assert agent.expect(False, operation, **move, expectedVersion=3)["code"] == "lock_expired"
