import random

import pytest

from tests.steps import finish


@pytest.fixture
def family(team):
    """A parent, its subtask and that one's subtask."""
    parent = team.task("Parent")
    child = team.task("Child", parentId=parent)
    return parent, child, team.task("Grandchild", parentId=child)


def test_subtasks_wait_for_what_an_ancestor_depends_on(team, owner, agent, family):
    parent, _, grandchild = family
    blocker = team.task("Blocker", columnId="Backlog")
    owner.update_task(id=parent, dependsOn=[blocker])
    assert agent.refused.start_task()["blocked"] == 3
    refusal = agent.refused.start_task(id=grandchild)
    assert (refusal["code"], [each["id"] for each in refusal["blockedBy"]]) == ("dependencies_unmet", [blocker])
    assert owner.fetch(id=grandchild)["blockedBy"] == refusal["blockedBy"]
    assert agent.create_task(title="Later", parentId=parent)["task"]["blocked"]
    finish(agent, blocker)
    assert agent.start_task()["task"]["id"] == grandchild


@pytest.mark.parametrize("fate", ["dropped", "in the trash"])
def test_subtasks_of_an_abandoned_task_are_not_handed_out(team, owner, agent, family, fate):
    parent, _, grandchild = family
    if fate == "dropped":
        agent.request_input(leaseToken=agent.start_task(id=parent)["leaseToken"], question="Still wanted?")
        owner.resolve_item(itemId=team.inbox()[0]["id"], verdict="drop")
    else:
        owner.trash_task(id=parent)
    assert agent.refused.start_task()["code"] == "nothing_ready"
    refusal = agent.refused.start_task(id=grandchild)
    assert (refusal["code"], refusal["message"]) == ("not_startable", f"T-3 is part of T-1, which is {fate}.")
    owner.restore_task(id=parent)
    owner.move_task(id=parent, columnId="Todo")
    assert agent.start_task()["task"]["id"] == grandchild


def test_a_parent_may_depend_on_its_own_subtask(owner, agent, family):
    parent, child, grandchild = family
    owner.update_task(id=parent, dependsOn=[grandchild])
    for expected in (grandchild, child, parent):
        started = agent.start_task()
        assert started["task"]["id"] == expected
        agent.complete_task(leaseToken=started["leaseToken"], outcome="Done.")


def test_a_loop_through_an_ancestors_dependency_is_refused(team, owner, family):
    parent, _, grandchild = family
    other = team.task(dependsOn=[grandchild])
    refusal = owner.refused.update_task(id=parent, dependsOn=[other])
    assert refusal["code"] == "dependency_cycle" and set(refusal["cycle"]) == {*family, other}


@pytest.mark.parametrize("seed", range(3))
def test_who_waits_for_an_ancestor_stays_true_through_any_edits(team, owner, seed):
    chance = random.Random(seed)
    ids = [team.task() for _ in range(7)]
    for _ in range(60):
        task, other = chance.sample(ids, 2)
        operation, fields = chance.choice(
            [
                *[("update_task", {"parentId": other}), ("update_task", {"dependsOn": [other]})] * 3,
                ("update_task", {"clear": chance.choice(["parentId", "dependsOn"])}),
                *[("move_task", {"columnId": column}) for column in ("Todo", "Done")],
                *[(name, {}) for name in ("trash_task", "restore_task", "restore_task")],
            ]
        )
        owner.attempt(operation, id=task, **fields)
        rows = team.rows(
            """SELECT *, ARRAY(SELECT depends_on FROM dependencies WHERE (task, workspace_id) = (number, %(ws)s)) AS on
               FROM tasks t WHERE workspace_id = %(ws)s"""
        )
        tasks = {row.number: row for row in rows}
        assert [row.blocked_by_ancestor for row in rows] == [waits(tasks, row) for row in rows]


def above(tasks, task):
    return [task.parent, *above(tasks, tasks[task.parent])] if task.parent else []


def waits(tasks, task):
    def blocked(each):
        unmet = [tasks[number] for number in each.on if tasks[number].state != "done"]
        return each.state != "done" and any(each.number not in above(tasks, other) for other in unmet)

    return any(tasks[number].trashed_at or blocked(tasks[number]) for number in above(tasks, task))


def test_a_subtask_takes_its_parents_project_and_so_its_review(team, owner, agent):
    prod = owner.create_project(name="Prod", needsReview=True)["project"]["id"]
    docs = owner.create_project(name="Docs")["project"]["id"]
    parent = team.task(projectId="Prod")
    child = agent.create_task(title="Child", parentId=parent)["task"]
    assert child["projectId"] == prod
    assert finish(agent, child["id"])["state"] == "review"
    assert agent.create_task(title="Named", parentId=parent, projectId="Docs")["task"]["projectId"] == docs
    assert agent.update_task(id=team.task(), parentId=parent)["task"]["projectId"] == prod
    assert agent.update_task(id=team.task(projectId="Docs"), parentId=parent)["task"]["projectId"] == docs


def test_a_plan_takes_projects_from_parents_in_any_order_and_else_from_the_lease(team, owner, agent):
    prod, docs = (owner.create_project(name=name)["project"]["id"] for name in ("Prod", "Docs"))
    lease = agent.start_task(id=team.task(projectId="Prod"))["leaseToken"]
    assert agent.create_task(title="Found on the way", leaseToken=lease)["task"]["projectId"] == prod
    plan = [
        {"title": "Grandchild", "parentId": "child"},
        {"title": "Child", "ref": "child", "parentId": "top"},
        {"title": "Top", "ref": "top", "projectId": "Docs"},
        {"title": "Loose"},
    ]
    made = agent.bulk_create_tasks(tasks=plan, leaseToken=lease)["tasks"]
    assert [owner.fetch(id=task["id"])["projectId"] for task in made] == [docs, docs, docs, prod]


def test_unfinished_subtasks_follow_their_parent_into_a_project(team, owner, agent):
    prod, other = (owner.create_project(name=name, needsReview=True)["project"]["id"] for name in ("Prod", "Other"))
    parent = team.task()
    held, finished = team.task(parentId=parent), team.task(parentId=parent, columnId="Done")
    below, elsewhere = team.task(parentId=finished), team.task(parentId=parent, projectId=other)
    lease = agent.start_task(id=held)["leaseToken"]
    owner.update_task(id=parent, projectId="Prod")
    projects = [owner.fetch(id=task).get("projectId") for task in (held, below, finished, elsewhere)]
    assert projects == [prod, prod, None, other]
    assert "updated" in team.history(below)
    assert agent.complete_task(leaseToken=lease, outcome="Done.")["state"] == "review"
