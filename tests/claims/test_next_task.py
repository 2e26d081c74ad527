"""One call for each task: `complete_task(next)` and `start_task(title)`."""

import pytest


def complete(agent, run, **more):
    return agent.complete_task(leaseToken=run["leaseToken"], outcome="Done.", next=True, **more)


def test_a_queue_is_worked_with_one_call_a_task_and_dependents_follow_at_once(team, agent):
    first = team.task()
    second = team.task(dependsOn=[first])
    reply = complete(agent, agent.start_task())
    assert (reply["id"], reply["state"], reply["next"]["task"]["id"]) == (first, "done", second)
    last = complete(agent, reply["next"])
    assert (last["state"], last["next"]["ok"], last["next"]["code"]) == ("done", False, "nothing_ready")


def test_the_filters_of_the_first_start_hold_down_the_chain(team, owner, agent):
    owner.create_project(name="Api")
    team.task(priority="urgent"), team.task(projectId="Api", priority="urgent")
    wanted = [team.task(projectId="Api", labels=["bug"]) for _ in range(3)]
    run = agent.start_task(projectId="Api", labels=["bug"], ttlSeconds=60)
    for task in wanted:
        assert (run["task"]["id"], run["renewEverySeconds"] < 60) == (task, True)
        run = complete(agent, run)["next"]
    assert run["code"] == "nothing_ready"


@pytest.mark.parametrize("key", [{}, {"idempotencyKey": "once"}])
def test_repeating_the_call_returns_the_same_lease_and_never_stores_it(team, agent, key):
    *_, third = team.task(), team.task(), team.task()
    run = agent.start_task()
    token = complete(agent, run, **key)["next"]["leaseToken"]
    assert complete(agent, run, **key)["next"]["leaseToken"] == token
    assert team.state(third) == "todo"
    stored = """SELECT result::text AS text FROM runs WHERE workspace_id = %(ws)s
        UNION SELECT reply FROM idempotency_keys WHERE workspace_id = %(ws)s"""
    assert token not in str(team.rows(stored))


def test_a_repeat_gives_the_next_lease_to_no_other_connection_nor_after_it_ended(team, agent, rival):
    team.task(), team.task()
    run = agent.start_task()
    following = complete(agent, run)["next"]
    assert complete(rival, run)["next"]["code"] == "forbidden"
    agent.release_task(leaseToken=following["leaseToken"])
    assert complete(agent, run)["next"]["code"] == "lease_lost"


def test_the_receipt_stands_when_it_fills_the_inbox_or_the_project_is_gone(team, owner, agent):
    owner.update_workspace(capItems=1)
    owner.create_project(name="Api")
    team.task(projectId="Api"), team.task(), team.task()
    run = agent.start_task(projectId="Api")
    owner.update_project(projectId="Api", name="Web")
    assert [(each["state"], each["next"]["code"]) for each in [complete(agent, run)]] == [("done", "not_found")]
    reply = complete(agent, agent.start_task(), needsReview=True)
    assert (reply["state"], reply["next"]["code"]) == ("review", "attention_queue_full")


def test_a_long_next_briefing_is_cut_only_once(team, owner, agent):
    team.task()
    long = team.task(description="word " * 8000)
    owner.add_comment(id=long, body="Mind the cache. " * 200)
    reply = complete(agent, agent.start_task(), nextStep="Deploy.")
    assert "cut" not in reply
    assert reply["next"]["briefing"]["comments"][0]["body"].count("Mind the cache.") == 200


def test_a_title_makes_a_task_and_claims_it(team, owner, agent):
    owner.create_project(name="Api", instructions="Use tabs.")
    run = agent.start_task(title="Fix the menu", projectId="Api", labels=["bug"])
    assert (run["task"]["title"], run["task"]["labels"], run["task"]["state"]) == ("Fix the menu", ["bug"], "doing")
    assert run["briefing"]["project"]["instructions"] == "Use tabs."
    assert team.history(run["task"]["id"]) == ["created", "started"]


def test_a_title_makes_nothing_when_it_cannot_be_claimed(team, owner, agent):
    owner.update_workspace(capItems=1)
    owner.create_project(name="Prod", needsReview=True)
    held = agent.start_task(title="First", projectId="Prod")
    assert agent.refused.start_task(title="No room", projectId="Prod")["code"] == "attention_queue_full"
    assert agent.refused.start_task(title="Both", id=held["task"]["id"])["field"] == "title"
    agent.complete_task(leaseToken=held["leaseToken"], outcome="Done.")
    assert agent.refused.start_task(title="Full")["code"] == "attention_queue_full"
    assert [task["title"] for task in owner.list_tasks()["tasks"]] == ["First"]


def test_a_repeat_is_answered_even_after_the_next_task_was_purged(team, owner, agent):
    _, second = team.task(), team.task()
    complete(agent, run := agent.start_task())
    owner.trash_task(id=second), owner.purge_task(id=second)
    assert [(each["state"], each["next"]["code"]) for each in [complete(agent, run)]] == [("done", "not_found")]


def test_the_word_null_is_no_title(team, agent):
    task = team.task()
    assert agent.start_task(id="null", title="null")["task"]["id"] == task
