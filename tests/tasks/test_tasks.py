import random

import pytest

from app.change import reading
from app.core.replies import to_json
from app.tasks.rules.loading import describe, load_task
from tests.steps import ask, start
from tests.team import Team


def test_a_task_keeps_every_field_and_update_changes_only_those_given(agent, owner):
    fields = {
        "title": "Ship it",
        "description": "- [ ] One\n",
        "priority": "high",
        "labels": ["ui"],
        "assignee": owner.name,
        "dueAt": "2031-05-01",
        "estimateMinutes": 30,
        "outcome": "Shipped.",
        "resources": ["src/"],
        "needsReview": True,
        "reviewMinutes": 9,
        "verification": [{"type": "http", "url": "https://example.com/", "status": 200}],
    }
    task = agent.create_task(**fields)["task"]
    assert task == fields | {"id": "T-1", "state": "backlog", "columnId": "backlog", "version": 1}
    changed = agent.update_task(id="T-1", title="Ship", priority=None, clear=["dueAt", "labels"])["task"]
    assert changed == {k: v for k, v in task.items() if k not in ("dueAt", "labels")} | {"title": "Ship", "version": 2}
    assert owner.get_task_history(id="T-1")["events"][-1]["changes"]["title"] == {"from": "Ship it", "to": "Ship"}


def test_an_edit_that_changes_nothing_leaves_no_trace(team, agent):
    task = team.task("Same")
    assert agent.update_task(id=task, title="Same", columnId="Todo", dependsOn=[])["task"]["version"] == 1
    assert team.history(task) == ["created"]


def test_an_incomplete_brief_is_pointed_out_in_todo(agent):
    assert "briefMissing" not in agent.create_task(title="T", outcome="O", scope="S")
    assert agent.move_task(id="T-1", columnId="todo")["briefMissing"] == ["doneCheck", "evidence", "stopAt"]


def test_bulk_links_siblings_by_ref_in_any_order(agent):
    tasks = [
        {"title": "B", "dependsOn": ["a"], "parentId": "p"},
        {"title": "A", "ref": "a"},
        {"title": "P", "ref": "p"},
    ]
    assert [task["id"] for task in agent.bulk_create_tasks(tasks=tasks)["tasks"]] == ["T-1", "T-2", "T-3"]
    first = agent.fetch(id="T-1")
    assert (first["dependsOn"], first["parentId"], first["blocked"]) == (["T-2"], "T-3", True)


@pytest.mark.parametrize(
    ("bad", "code", "field"),
    [
        ({"title": "B", "projectId": "None such"}, "not_found", "tasks.1.projectId"),
        ({"title": "B", "dependsOn": ["typo"]}, "invalid_input", "tasks.1.dependsOn"),
        ({"title": "B", "dependsOn": ["T-1"]}, "not_found", "tasks.1.dependsOn"),
        ({"title": "B", "ref": "a"}, "invalid_input", "tasks.1.ref"),
        ({"title": "B", "ref": "b", "dependsOn": ["b"]}, "dependency_cycle", None),
        ({"title": "B", "ref": "b", "parentId": "b"}, "dependency_cycle", None),
        ({"title": "B", "parentId": "a", "dependsOn": ["a"]}, "dependency_cycle", None),
        ({"title": "B", "columnId": "Doing"}, "lock_required", None),
        ({}, "invalid_input", "tasks.1.title"),
    ],
)
def test_bulk_is_all_or_none(agent, bad, code, field):
    refusal = agent.refused.bulk_create_tasks(tasks=[{"title": "A", "ref": "a"}, bad])
    assert (refusal["code"], refusal.get("field")) == (code, field)
    assert agent.list_tasks()["tasks"] == []


def test_two_hundred_at_once_all_come_back(agent):
    tasks = [{"title": "x" * 500, "ref": f"{number:050}"} for number in range(200)]
    reply = agent.bulk_create_tasks(tasks=tasks)
    assert ([task["ref"] for task in reply["tasks"]], reply.get("cut")) == ([task["ref"] for task in tasks], None)
    assert agent.refused.bulk_create_tasks(tasks=[*tasks, {"title": "One more"}])["field"] == "tasks"


def test_cycles_are_refused_across_both_kinds_of_link(team, agent):
    parent = team.task()
    child = team.task(parentId=parent)
    other = team.task(dependsOn=[parent])
    refusal = agent.refused.update_task(id=child, dependsOn=[other])
    assert (refusal["code"], set(refusal["cycle"])) == ("dependency_cycle", {parent, child, other})
    assert agent.refused.update_task(id=parent, parentId=child)["code"] == "dependency_cycle"
    assert agent.refused.create_task(title="T", parentId=parent, dependsOn=[other])["code"] == "dependency_cycle"
    assert "dependsOn" not in agent.fetch(id=child)


def test_a_persons_move_withdraws_the_run_and_its_items(team, agent, owner):
    task = team.task()
    token = start(agent, task)
    question = ask(agent, token)
    assert owner.move_task(id=task, columnId="Backlog")["task"].get("assignee") is None
    assert (team.inbox(), agent.refused.report_progress(leaseToken=token)["reason"]) == ([], "forced")
    assert owner.refused.resolve_item(itemId=question, answer="Late.")["outcome"] == "withdrawn"


def test_a_card_dragged_to_doing_is_the_persons_until_dragged_back(team, owner):
    task = team.task()
    assert owner.move_task(id=task, columnId="Doing")["task"]["assignee"] == owner.name
    assert "assignee" not in owner.move_task(id=task, columnId="Todo")["task"]


@pytest.mark.parametrize(
    ("column", "state", "reason"), [("Done", "done", "completed"), ("Backlog", "backlog", "released")]
)
def test_a_holders_move_ends_its_run(team, agent, column, state, reason):
    task = team.task()
    token = start(agent, task)
    assert agent.move_task(id=task, columnId=column, leaseToken=token)["task"]["state"] == state
    assert agent.refused.report_progress(leaseToken=token)["reason"] == reason


def test_order_survives_any_number_of_moves_into_one_gap(team, owner):
    order = [team.task() for _ in range(4)]
    for _ in range(120):
        order.insert(1, order.pop())
        owner.move_task(id=order[1], columnId="Todo", beforeId=order[2])
    assert [task["id"] for task in owner.list_tasks(columnId="Todo")["tasks"]] == order


@pytest.mark.parametrize("arguments", [{}, {"columnId": "Backlog"}])
def test_long_lists_come_in_pages_that_fit_and_miss_nothing(agent, arguments):
    agent.bulk_create_tasks(tasks=[{"title": "x" * 500}] * 120)
    seen, cursor = [], None
    while True:
        page = agent.list_tasks(limit=200, cursor=cursor, **arguments)
        assert "cut" not in page
        seen += [task["id"] for task in page["tasks"]]
        if not (cursor := page.get("nextCursor")):
            break
    assert sorted(seen) == sorted(f"T-{number + 1}" for number in range(120))


def test_fetch_pages_long_text_whole(team, agent):
    description = "".join(f'"{number}" 語\n' for number in range(8000))
    task = team.task(description=description)
    agent.add_comment(id=task, body="The last word.")
    assert agent.start_task(id=task)["cut"]
    text, cursor = "", None
    while True:
        page = agent.fetch(id=task, cursor=cursor)
        text += page["text"]
        if not (cursor := page.get("nextCursor")):
            break
    assert text.startswith(description)
    assert text.endswith("The last word.")


def test_nothing_crosses_workspaces(team, agent, owner):
    task = team.task()
    token = start(agent, task)
    question = ask(agent, token)
    stranger = Team().owner
    calls = [
        ("fetch", {"id": task}),
        ("get_task_history", {"id": task}),
        ("report_progress", {"leaseToken": token}),
        ("resolve_item", {"itemId": question, "answer": "Yes."}),
        ("create_task", {"title": "T", "assignee": owner.member_id}),
        ("create_task", {"title": "T", "dependsOn": [task]}),
    ]
    assert {stranger.attempt(name, **arguments)["code"] for name, arguments in calls} == {"not_found"}


@pytest.mark.parametrize("seed", range(6))
def test_a_new_task_is_shown_as_it_was_stored(team, owner, seed):
    chance, earlier = random.Random(seed), team.task()
    fields = {
        "columnId": chance.choice(["Todo", "Doing", "Done"]),
        "description": "Words.",
        "priority": "low",
        "labels": ["UI", "ui"],
        "dueAt": chance.choice(["2031-05-01", "2031-05-01T10:00:00.123456+02:00"]),
        "notBefore": "2031-04-01",
        "resources": ["src/"],
        "reviewMinutes": 9,
    }
    links = [{}, {}, {}, {"assignee": owner.name}, {"parentId": earlier}, {"dependsOn": [earlier]}][seed]
    made = owner.create_task(title="New", **dict(chance.sample(sorted(fields.items()), 6)), **links)["task"]
    with reading(team.dibs) as r:
        assert to_json(made) == to_json(describe(load_task(r, 2)))
