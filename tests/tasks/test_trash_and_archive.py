import random

import pytest

from app.tasks.purge import purge_old_trash
from app.tasks.rules.loading import TASK


def brought_to(situation, team, agent):
    """A task in that situation, and the token of its latest run."""
    checks = [{"type": "string_check", "contains": "ok"}] if situation == "verifying" else None
    task = team.task(needsReview=situation in ("review", "approved"), verification=checks)
    token = agent.start_task(id=task)["leaseToken"]
    if situation == "waiting":
        agent.request_input(leaseToken=token, question="Which?")
    elif situation != "held":
        agent.complete_task(leaseToken=token, outcome="ok", nextStep="Deploy")
    if situation == "approved":
        team.owner.resolve_item(itemId=team.inbox()[0]["id"], verdict="accept")
    return task, token


SITUATIONS = ["held", "waiting", "verifying", "review", "approved"]


@pytest.mark.parametrize("shelve", ["trash_task", "archive_task"])
@pytest.mark.parametrize("situation", SITUATIONS)
def test_shelving_withdraws_everything_and_restoring_revives_nothing(team, owner, agent, situation, shelve):
    task, token = brought_to(situation, team, agent)
    owner.expect(True, shelve, id=task)
    assert agent.refused.start_task(id=task)["code"] == "not_startable"
    assert owner.restore_task(id=task)["task"]["state"] == "todo"
    assert team.inbox() == []
    assert agent.refused.report_progress(leaseToken=token)["code"] == "lease_lost"
    assert "approvedStep" not in agent.start_task().get("briefing", {})


@pytest.mark.parametrize("situation", SITUATIONS)
def test_an_agent_cannot_trash_what_another_holds_or_a_person_must_see(team, agent, rival, situation):
    task, _ = brought_to(situation, team, agent)
    assert rival.refused.trash_task(id=task)["code"] == ("locked_by_other" if situation == "held" else "forbidden")


def test_a_holder_may_trash_its_own_task_unless_it_is_guarded(team, agent):
    for guarded in (True, False):
        task = team.task(needsReview=guarded)
        token = agent.start_task(id=task)["leaseToken"]
        assert agent.attempt("trash_task", id=task, leaseToken=token)["ok"] is not guarded
    assert agent.refused.report_progress(leaseToken=token)["reason"] == "released"


def test_trashing_and_restoring_twice_happen_once(team, agent):
    task = team.task()
    assert agent.trash_task(id=task) == agent.trash_task(id=task)
    assert agent.restore_task(id=task) == agent.restore_task(id=task)
    assert team.history(task) == ["created", "trashed", "restored"]


def test_a_trashed_subtask_frees_its_parent_until_restored(team, agent):
    parent = team.task()
    child = team.task(parentId=parent, columnId="Backlog")
    agent.trash_task(id=child)
    assert [task["id"] for task in agent.get_my_work()["ready"]] == [parent]
    agent.restore_task(id=child)
    assert agent.refused.start_task()["code"] == "nothing_ready"


def test_purging_clears_references_says_so_and_frees_no_id(team, owner, agent):
    dependent, child, gone = team.task(), team.task(), team.task("Gone")
    owner.update_task(id=dependent, dependsOn=[gone])
    owner.update_task(id=child, parentId=gone)
    agent.complete_task(leaseToken=agent.start_task(id=gone)["leaseToken"], outcome="Hm", learnings=["Kept"])
    owner.move_task(id=gone, columnId="Todo")
    owner.log_time(id=gone, minutes=5)
    assert "not in the trash" in owner.refused.purge_task(id=gone)["message"]
    owner.trash_task(id=gone)
    assert agent.refused.start_task(id=dependent)["code"] == "dependencies_unmet"
    assert agent.refused.purge_task(id=gone)["code"] == "forbidden"
    owner.purge_task(id=gone)

    assert owner.refused.fetch(id=gone)["code"] == "not_found"
    assert team.history(gone)[-1] == "purged"
    assert owner.get_task_history(id=child)["events"][-1]["cleared"] == {"parentId": [gone]}
    assert owner.get_task_history(id=dependent)["events"][-1]["cleared"] == {"dependsOn": [gone]}
    assert "parentId" not in owner.fetch(id=child)
    assert "taskId" not in agent.get_context()["memory"][0]
    assert team.rows("SELECT FROM search_texts WHERE workspace_id = %(ws)s AND task = 3") == []
    agent.start_task(id=dependent)
    assert team.task() == "T-4"


def test_the_sweep_purges_after_30_days(team, owner, clock):
    old, young = team.task(), team.task()
    owner.trash_task(id=old)
    clock.advance(days=2)
    owner.trash_task(id=young)
    clock.advance(days=29)
    purge_old_trash()
    assert [task["id"] for task in owner.list_tasks(shelf="trash")["tasks"]] == [young]
    assert owner.empty_trash()["purged"] == 1


def test_archiving_takes_only_finished_tasks_which_still_meet_dependencies(team, agent, clock):
    old = team.task(columnId="Done")
    clock.advance(days=8)
    team.task(columnId="Done")
    dependent = team.task(dependsOn=[old])
    assert agent.archive_done_tasks(olderThanDays=7)["archived"] == 1
    assert agent.archive_done_tasks()["archived"] == 1
    assert [task["id"] for task in agent.list_tasks()["tasks"]] == [dependent]
    assert agent.start_task()["task"]["id"] == dependent
    assert agent.restore_task(id=old)["task"]["state"] == "done"


@pytest.mark.parametrize("seed", range(3))
def test_counts_of_blockers_and_subtasks_survive_any_shelving(team, owner, seed):
    dice = random.Random(seed)
    tasks = [team.task() for _ in range(10)]
    part = {"title": "Part", "parentId": "whole"}
    for _ in range(160):
        one, other = dice.sample(tasks, 2)
        operation, arguments = dice.choice(
            [
                ("update_task", {"id": one, "parentId": other}),
                ("update_task", {"id": one, "clear": ["parentId"]}),
                ("update_task", {"id": one, "dependsOn": [other]}),
                ("create_task", {"title": "Part", "parentId": one, "columnId": dice.choice(["Todo", "Done"])}),
                ("bulk_create_tasks", {"tasks": [part, part, {"title": "Whole", "ref": "whole", "dependsOn": [one]}]}),
                ("move_task", {"id": one, "columnId": dice.choice(["Todo", "Done"])}),
                *((name, {"id": one}) for name in ("trash_task", "archive_task", "restore_task", "purge_task")),
                ("archive_done_tasks", {}),
            ]
        )
        owner.attempt(operation, **arguments)
        rows = {row.number: row for row in team.rows(f"{TASK} WHERE workspace_id = %(ws)s")}
        active = [row for row in rows.values() if not (row.finished_at or row.trashed_at or row.archived_at)]
        for row in rows.values():
            assert row.blockers == sum(rows[number].state != "done" for number in row.depends_on)
            assert row.open_subtasks == sum(each.parent == row.number for each in active)
