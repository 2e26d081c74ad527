import json

import pytest

from app.db import uptime
from app.db.sql import database
from tests.accounts.visiting import site
from tests.steps import ask, item_of, start
from tests.team import Team
from tests.transfer.moving import imported

BASE, HEAD = "a" * 40, "b" * 40
FILES = [{"path": "menu", "added": 1, "diff": "diff --git a/menu b/menu\n@@ -0,0 +1 @@\n+Soup \n"}]
FAILED = [{"command": "make test", "passed": False, "exitCode": 2, "output": "1 failed"}]


class Runner:
    """Makes the calls that `dibs run` makes."""

    def __init__(self, agent, repository="https://token@example.com/us/menu.git"):
        self.agent = agent
        registered = agent.register_runner(machine="laptop", command="sh", cloneId=agent.id, repository=repository)
        self.key = registered["runnerKey"]

    def start(self, task):
        self.started = self.agent.start_task(id=task)
        self.lease, self.run = self.started["leaseToken"], self.started["runId"]
        self.own = {"runnerKey": self.key, "runId": self.run}
        return self.agent.prepare_run(leaseToken=self.lease, **self.own)

    def complete(self, task=None, **receipt):
        if task:
            self.start(task)
        return self.agent.complete_task(leaseToken=self.lease, outcome="Done.", **receipt)["state"]

    def submit(self, **patch):
        self.agent.upload_diff(files=FILES, **self.own)
        return self.agent.submit_patch(branch="menu", base=BASE, head=HEAD, fileCount=1, **self.own, **patch)["state"]

    def finish(self, task, **patch):
        self.complete(task)
        return self.submit(**patch)


@pytest.fixture
def runner(agent):
    return Runner(agent)


def get(client, path):
    return site().test_client().get(f"/api/v1{path}", headers=client.headers)


def test_a_task_is_verifying_until_its_own_runner_sends_the_patch(team, agent, runner):
    task = team.task()
    runner.start(task)
    assert agent.refused.move_task(id=task, columnId="Done", leaseToken=runner.lease)["code"] == "forbidden"
    commands_own = Runner(agent).key
    assert agent.refused.prepare_run(runnerKey=commands_own, leaseToken=runner.lease)["code"] == "forbidden"
    assert runner.complete() == "verifying"
    forged = {"branch": "menu", "base": BASE, "head": HEAD}
    assert agent.refused.submit_patch(leaseToken=runner.lease, **forged)["code"] == "forbidden"
    assert agent.refused.submit_patch(runnerKey=commands_own, runId=runner.run, **forged)["code"] == "not_found"
    assert agent.refused.submit_patch(fileCount=1, **runner.own, **forged)["field"] == "fileCount"
    assert runner.submit() == "done" == agent.submit_patch(**runner.own, **forged)["state"]
    patch = agent.fetch(id=task)["patch"]
    assert (patch["runner"], patch["repository"]) == (f"{agent.name} on laptop", "https://example.com/us/menu.git")
    assert patch["files"] == [{"path": "menu", "status": "modified", "added": 1, "removed": 0}]
    assert agent.refused.upload_diff(first=1, files=FILES, **runner.own)["code"] == "already_resolved"
    assert get(agent, f"/tasks/{task}/diff").text == FILES[0]["diff"]


def test_the_third_failure_since_a_verdict_goes_to_the_inbox(team, owner, runner):
    task = team.task()
    for _ in range(2):
        assert [runner.finish(task, checks=FAILED) for _ in range(3)] == ["todo", "todo", "waiting"]
        assert runner.started["briefing"]["failedCheck"] == {
            "command": "make test",
            "exitCode": 2,
            "output": "1 failed",
        }
        owner.resolve_item(itemId=item_of(team, task)["id"], verdict="retry")
    assert runner.finish(task) == "done"


def test_a_failed_check_does_not_cost_a_person_a_review_or_a_question(team, agent, runner):
    runner.complete(asking_for_review := team.task(), needsReview=True)
    assert (runner.submit(checks=FAILED), runner.finish(asking_for_review)) == ("todo", "review")
    runner.start(asking := team.task())
    ask(agent, runner.lease)
    runner.complete()
    runner.submit(checks=FAILED)
    assert item_of(team, asking)["reasons"] == ["open_question", "failed_check"]


def test_a_persons_comment_while_the_check_runs_stops_for_review(team, owner, runner):
    runner.complete(task := team.task())
    owner.add_comment(id=task, body="Wait, not the soup.")
    assert (runner.submit(), item_of(team, task)["reasons"]) == ("review", ["unread_comment"])


def test_a_dependents_runner_is_told_to_wait_a_moment_for_a_hooks_patch(team, rival, runner, clock):
    lease = start(rival, first := team.task())
    rival.complete_task(leaseToken=lease, outcome="Done.")
    clock.advance(minutes=-1)  # However slowly this test runs, the receipt is recent.
    assert runner.start(team.task(dependsOn=[first]))["needs"] == [{"id": first, "patchMayFollow": True}]
    clock.advance(minutes=2)
    assert runner.start(team.task(dependsOn=[first]))["needs"] == []
    rival.submit_patch(leaseToken=lease, branch="menu", base=BASE, head=HEAD)
    assert [each["head"] for each in runner.start(team.task(dependsOn=[first]))["needs"]] == [HEAD]


def test_a_tasks_own_checks_wait_for_its_patch(team, runner):
    task = team.task(verification=[{"type": "string_check", "contains": "Done"}])
    pending = "SELECT 1 FROM outbox WHERE workspace_id = %(ws)s AND kind = 'checks'"
    runner.complete(task)
    assert not team.rows(pending)
    assert runner.submit() == "verifying" and team.rows(pending)


def test_a_receipt_goes_to_review_unchecked_only_once_its_runner_is_silent(team, agent, runner, clock):
    runner.complete(task := team.task())
    for _ in range(3):
        clock.advance(seconds=100)
        assert "withdrawn" not in agent.report_runner(runnerKey=runner.key, runs=[runner.run])
    clock.advance_with_no_server(hours=1)
    with database() as sql:
        uptime.pulse(sql)
    assert team.state(task) == "verifying"
    clock.reset()
    clock.advance(hours=2)
    assert item_of(team, task)["reasons"] == ["not_checked"]
    assert agent.report_runner(runnerKey=runner.key, runs=[runner.run])["withdrawn"] == [runner.run]


def test_a_patch_does_not_move_a_task_that_a_person_took_away(team, agent, owner, runner):
    runner.complete(task := team.task())
    owner.move_task(id=task, columnId="Backlog")
    assert agent.refused.submit_patch(branch="menu", base=BASE, head=HEAD, **runner.own)["code"] == "already_resolved"
    assert team.state(task) == "backlog"


def test_merged_is_said_by_a_runner_of_that_repository_or_by_a_person(team, agent, rival, owner, runner):
    runner.finish(said := team.task())
    runner.finish(seen := team.task())
    found = [{"runId": runner.run, "commit": HEAD}]
    assert rival.report_merged(runnerKey=Runner(rival, "git@example.com:us/other").key, patches=found)["merged"] == []
    assert rival.report_merged(runnerKey=Runner(rival, "git@example.com:us/menu").key, patches=found)["merged"] == [
        seen
    ]
    assert [each["id"] for each in agent.list_unmerged_patches(cloneId=agent.id)["patches"]] == [said]
    assert agent.refused.mark_merged(id=said)["code"] == "forbidden"
    owner.mark_merged(id=said)
    assert agent.fetch(id=said)["patch"]["merged"] and agent.fetch(id=seen)["patch"]["merged"]


def test_a_patch_is_exported_and_imported_whole_and_purged_with_its_task(team, owner, runner):
    runner.finish(task := team.task(), checks=[{"command": "make test", "passed": True}])
    runner.complete(unfinished := team.task())
    export, other, third = get(owner, "/export").data, Team(), Team()
    imported(other.owner, export)
    imported(third.agent(), export)
    patch, copy = (each.fetch(id=task)["patch"] | {"runId": None} for each in (owner, other.owner))
    assert copy == patch and get(other.owner, f"/tasks/{task}/diff").text == FILES[0]["diff"]
    assert item_of(other, unfinished)["reasons"] == ["not_checked"]
    assert third.owner.fetch(id=task)["patch"]["checks"] == []
    owner.trash_task(id=task)
    owner.purge_task(id=task)
    left = json.loads(get(owner, "/export").data)
    assert left["patches"] == left["patchFiles"] == []
