from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import psycopg
import pytest
import requests

from tests.steps import ask, finish, item_of, start
from tests.worker import eventually


def test_starting_moves_the_card_and_gives_a_lease(team, agent, clock):
    task = team.task("Write it")
    run = agent.start_task(id=task)
    assert (run["task"]["id"], run["task"]["state"], run["task"]["columnId"]) == (task, "doing", "doing")
    assert (run["fencingToken"], run["renewEverySeconds"]) == (1, 300)
    assert run["leaseToken"].startswith("lt_")
    assert timedelta(minutes=19) < datetime.fromisoformat(run["expiresAt"]) - clock.now <= timedelta(minutes=20)
    assert team.history(task) == ["created", "started"]


@pytest.mark.parametrize("spelling", ["T-1", "t-1", "#1", "1", 1, " T-1 "])
def test_every_spelling_of_an_id_is_accepted(team, agent, spelling):
    team.task()
    assert agent.start_task(id=spelling)["task"]["id"] == "T-1"


@pytest.mark.parametrize("partial", ["T-", "T-1x", "1.0", "T1-", True, "T-١"])
def test_nothing_less_than_a_whole_id_matches(team, agent, partial):
    team.task()
    assert agent.refused.start_task(id=partial)["field"] == "id"


def test_ownership_is_the_run_not_the_credential(team, agent, rival):
    task = team.task("Mine")
    run = agent.start_task(id=task)
    for caller, same in ((agent, True), (rival, False)):
        refusal = caller.refused.start_task(id=task)
        assert (refusal["code"], refusal["sameConnection"], refusal["holder"]) == ("already_claimed", same, agent.name)
        assert (refusal["id"], refusal["title"], refusal["expiresAt"]) == (task, "Mine", run["expiresAt"])
        assert 1100 < refusal["retryAfterSeconds"] <= 1200


def test_next_is_follow_ups_then_priority_then_due_date_then_board_order(team, agent, owner):
    reworked = team.task(priority="low", needsReview=True)
    finish(agent, reworked)
    low = team.task(priority="low")
    first, second = team.task(), team.task(priority="medium")
    later, sooner = team.task(dueAt="2031-02-01"), team.task(dueAt="2031-01-01")
    urgent = team.task(priority="urgent")
    owner.resolve_item(itemId=item_of(team, reworked)["id"], verdict="rework", note="Again.")
    order = [agent.start_task()["task"]["id"] for _ in range(7)]
    assert order == [reworked, urgent, sooner, later, first, second, low]


def test_next_skips_what_it_could_not_start_and_says_why(team, agent, rival, owner):
    held = team.task(resources=["src/"])
    start(rival, held)
    team.task(dependsOn=[held])
    team.task(resources=["src/a.py"])
    team.task(assignee=owner.email)
    team.task(columnId="Backlog", parentId=team.task())
    refusal = agent.refused.start_task()
    assert refusal["code"] == "nothing_ready"
    reasons = ("held", "blocked", "resourceHeld", "assignedToOthers", "inBacklog", "openSubtasks")
    assert [refusal[reason] for reason in reasons] == [1] * 6


def test_counts_of_why_are_capped(agent):
    agent.bulk_create_tasks(tasks=[{"title": "Later"}] * 150)
    assert agent.refused.start_task()["inBacklog"] == "100+"


def test_labels_narrow_the_pick(team, agent):
    team.task(labels=["ui"])
    both = team.task(labels=["ui", "bug"])
    assert agent.start_task(labels=["bug", "ui"])["task"]["id"] == both
    assert agent.refused.start_task(labels=["bug"])["code"] == "nothing_ready"


def test_several_repositories_need_a_project(team, agent):
    agent.create_project(name="Site", repo="https://git.example.com/acme/site")
    agent.create_project(name="API", repo="git@git.example.com:acme/api.git")
    team.task(projectId="Site")
    wanted = team.task(projectId="api")
    refusal = agent.refused.start_task()
    assert (refusal["field"], [each["name"] for each in refusal["projects"]]) == ("projectId", ["API", "Site"])
    assert agent.start_task(projectId="https://git.example.com/Acme/api/")["task"]["id"] == wanted


def test_a_blocked_task_starts_only_once_its_dependency_is_done(team, agent):
    first = team.task("First")
    second = team.task(dependsOn=[first])
    refusal = agent.refused.start_task(id=second)
    assert refusal["code"] == "dependencies_unmet"
    assert refusal["blockedBy"] == [{"id": first, "title": "First", "state": "todo"}]
    finish(agent, first, outcome="Built.", nextStep="Deploy it.")
    assert agent.start_task(id=second)["briefing"]["dependencies"] == [
        {"id": first, "title": "First", "outcome": "Built.", "stepNotTaken": "Deploy it."}
    ]


def test_reopening_a_dependency_blocks_again(team, agent, owner):
    first = team.task()
    second = team.task(dependsOn=[first])
    finish(agent, first)
    owner.move_task(id=first, columnId="Backlog")
    assert agent.refused.start_task(id=second)["code"] == "dependencies_unmet"


def test_a_parent_is_handed_out_once_its_subtasks_are_finished(team, agent):
    parent = team.task()
    child = team.task(parentId=parent)
    run = agent.start_task()
    assert run["task"]["id"] == child
    agent.complete_task(leaseToken=run["leaseToken"], outcome="Done.")
    assert agent.start_task()["task"]["id"] == parent


def test_a_claim_does_not_reopen_a_closed_task(team, agent):
    task = team.task()
    finish(agent, task)
    refusal = agent.refused.start_task(id=task, waitSeconds=50)
    assert (refusal["code"], refusal["state"]) == ("not_startable", "done")


def test_a_persons_task_is_only_for_their_connections_and_only_by_id(team, agent, owner, clock):
    other = team.agent("Another's", of=team.person())
    task = team.task(assignee=owner.email)
    assert other.refused.start_task(id=task)["code"] == "not_startable"
    assert agent.refused.start_task()["code"] == "nothing_ready"
    start(agent, task)
    clock.advance(minutes=21)
    assert owner.fetch(id=task)["assignee"] == owner.name


def test_a_task_assigned_to_a_connection_is_handed_only_to_it(team, agent, rival):
    task = team.task(assignee="codex")
    assert agent.refused.start_task()["code"] == "nothing_ready"
    assert rival.start_task()["task"]["id"] == task


def test_take_over_needs_the_same_connection_and_a_silent_run(team, agent, rival, clock):
    task = team.task()
    old = start(agent, task)
    assert agent.refused.start_task(id=task, takeOver=True)["code"] == "already_claimed"
    clock.advance(seconds=301)
    assert rival.refused.start_task(id=task, takeOver=True)["code"] == "already_claimed"
    run = agent.start_task(id=task, takeOver=True)
    assert (run["fencingToken"], run["briefing"]["previousRun"]["ending"]) == (2, "taken_over")
    assert agent.refused.complete_task(leaseToken=old, outcome="Late.")["reason"] == "stale_lock"
    assert team.state(task) == "doing"


def test_take_over_carries_an_open_question_to_the_new_run(team, agent, owner, clock):
    task = team.task()
    question = ask(agent, start(agent, task))
    clock.advance(seconds=301)
    token = start(agent, task, takeOver=True)
    owner.resolve_item(itemId=question, answer="That one.")
    assert agent.report_progress(leaseToken=token)["answers"][0]["answer"] == "That one."
    assert team.state(task) == "doing"


def test_the_same_execution_gets_its_run_back_extended(team, agent, rival, clock):
    task = team.task()
    team.task()
    first = agent.start_task(executionId="job-1")
    clock.advance(minutes=5)
    again = agent.start_task(executionId="job-1")
    assert (again["leaseToken"], again["task"]["id"]) == (first["leaseToken"], task)
    assert again["expiresAt"] > first["expiresAt"]
    assert rival.refused.start_task(id=task, executionId="job-1")["code"] == "already_claimed"


@pytest.mark.parametrize(("ttl", "ok"), [(0, False), (1, True), (7200, True), (7201, False), (10**30, False)])
def test_a_lease_lasts_one_second_to_two_hours(team, agent, ttl, ok):
    reply = agent.attempt("start_task", id=team.task(), ttlSeconds=ttl)
    assert (reply["ok"], reply.get("field")) == (ok, None if ok else "ttlSeconds")


def test_the_briefing_tells_how_the_last_run_went(team, agent, rival, owner, clock):
    task = team.task()
    token = start(agent, task)
    agent.report_progress(leaseToken=token, note="Half way.", branch="work/one")
    owner.add_comment(id=task, body="Mind the index.")
    clock.advance(minutes=21)
    agent.refused.complete_task(leaseToken=token, outcome="All done.")
    briefing = rival.start_task(id=task)["briefing"]
    previous = briefing["previousRun"]
    assert (previous["ending"], previous["notes"], previous["branch"]) == ("expired", ["Half way."], "work/one")
    assert previous["lateReceipt"] == {"outcome": "All done."}
    assert briefing["comments"][0]["body"] == "Mind the index."


def test_a_heartbeat_in_flight_keeps_a_run_from_being_taken_over(team, agent, clock, services):
    task = team.task()
    run = agent.start_task(id=task)["runId"]
    clock.advance(minutes=6)
    with ThreadPoolExecutor() as pool, psycopg.connect(services.database_url) as heartbeat:
        heartbeat.execute("UPDATE runs SET seen_at = dibs_now() WHERE id = %s", [run])
        take_over = pool.submit(agent.attempt, "start_task", id=task, takeOver=True)
        eventually(lambda: team.rows("SELECT FROM pg_locks WHERE locktype = 'transactionid' AND NOT granted"))
        heartbeat.commit()
        assert take_over.result().get("code") == "already_claimed"


def test_models_are_offered_no_argument_by_which_two_could_share_a_lease(server, agent):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    tools = requests.post(f"{server.url}/api/mcp", json=message, headers=agent.headers).json()["result"]["tools"]
    (offered,) = [tool["inputSchema"]["properties"] for tool in tools if tool["name"] == "start_task"]
    assert "id" in offered and not {"executionId", "idempotencyKey"} & offered.keys()
