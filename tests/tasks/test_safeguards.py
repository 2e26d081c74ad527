"""Everything that an agent can write, and what stops it from getting round a person that way.

A new field or operation fails here until it is put in one of the tables.
"""

import pytest
from pydantic.alias_generators import to_camel

from app.core.actors import Scope
from app.core.catalogue import CATALOGUE
from app.projects.operations import ProjectFields
from app.tasks.fields import TaskFields
from tests.steps import ask, finish, item_of, start
from tests.transfer.moving import counts, imported

CHECK = {"type": "string_check", "absent": "broken"}
# FILING only sorts a task. TERMS say what the work is, and are fixed once it is finished or accepted.
FILING = {"priority": "low", "labels": ["x"], "dueAt": "2030-01-31", "estimateMinutes": 5, "sprintId": "Sprint"}
TERMS = dict.fromkeys(["title", "description", "outcome", "scope", "doneCheck", "evidence", "stopAt"], "Other") | {
    "projectId": "Prod",
    "parentId": "T-1",
    "dependsOn": ["T-1"],
    "assignee": "Owner",
    "resources": ["src/"],
    "needsReview": True,
    "reviewMinutes": 9,
    "verification": [CHECK],
}
PLACE = {"columnId": "Backlog"}
# An agent may delay a task, but not bring forward a person's time, and never sets `repeat`. See tests/schedules.
FILING |= {"notBefore": "2001-01-31"}
ONLY_PEOPLE = {"repeat": "0 9 * * *"}
PROJECT_RULES = {"name": "Old", "repo": "https://example.com/o/r", "needsReview": False, "instructions": "Anything."}
PROJECT_FILING = {"description": "Ours."}

PROJECT_ONLY_PEOPLE = {"reviewer"}  # See tests/notify/test_teammates.py.
TASK, PROJECT = {*FILING, *TERMS, *PLACE, *ONLY_PEOPLE}, {*PROJECT_RULES, *PROJECT_FILING, *PROJECT_ONLY_PEOPLE}
FENCING = {"id", "leaseToken", "runId", "idempotencyKey", "expectedVersion", "override"}
# What each operation takes besides FENCING.
EDITS = {
    "create_task": TASK,
    "bulk_create_tasks": {"tasks"},
    "initialize_board": {"projects", "tasks"},
    "update_task": TASK | {"clear"},
    "move_task": {"columnId", "beforeId", "afterId"},
    "trash_task": set(),
    "restore_task": set(),
    "add_task_to_sprint": {"sprintId"},
    "remove_task_from_sprint": {"sprintId"},
    "create_project": PROJECT,
    "update_project": PROJECT | {"projectId", "clear"},
}
OTHERS = {
    "The loop's own calls, whose rules are tested in tests/claims and tests/model": {
        *("start_task", "report_progress", "request_input", "submit_answer", "complete_task", "release_task"),
    },
    "Needs the run's own runner or lease, as tests/patches shows": {
        *(
            "register_runner",
            "report_runner",
            "report_fault",
            "report_recovery",
            "report_usage",
            "prepare_run",
            "report_branch",
        ),
        *("append_log", "request_permission"),
        *("upload_diff", "submit_patch", "report_merged"),
        *("watch_line", "start_landing", "renew_landing", "confirm_landing", "finish_landing"),
        *("replace_diff", "report_trunk", "watch_pull_requests", "report_pull_request"),
    },
    "Adds words under the agent's own name, and changes no task": {"add_comment", "record_decision"},
    "A sprint has no say in what is handed out or reviewed": {"create_sprint", "start_sprint", "complete_sprint"},
    "Puts away only what is finished": {"archive_done_tasks"},
    "Adds a file under the agent's own name, and replaces none": {"attach_file", "attach_upload", "attach_artifact"},
}


def names(model):
    return {to_camel(name) for name in model.model_fields}


def test_every_operation_and_field_that_an_agent_can_write_is_classified():
    writes = {name: each for name, each in CATALOGUE.items() if each.writes and each.scope <= Scope.FULL}
    assert writes.keys() == {*EDITS, *(name for each in OTHERS.values() for name in each)}
    assert {name: names(writes[name].args) - FENCING for name in EDITS} == EDITS
    assert (names(TaskFields), names(ProjectFields)) == (TASK, PROJECT)


@pytest.fixture
def lax(configure, team, owner):
    """Leases are not enforced, so only the safeguards refuse anything. T-1 is a plain task."""
    configure(lock_enforcement="off")
    owner.create_project(name="Prod", needsReview=True)
    owner.create_sprint(name="Sprint")
    team.task("Plain", columnId="Backlog")


def settle(team, task, verdict, **arguments):
    team.owner.resolve_item(itemId=item_of(team, task)["id"], verdict=verdict, **arguments)


def brought_to(stage, team, agent, **fields):
    """A task at that stage, and the lease on it if there is one."""
    task = team.task(**fields)
    if stage == "done":
        finish(agent, task)
    elif stage == "stopped":
        start(agent, task)
        team.owner.force_release(id=task, reason="Do not do this.")
    elif stage == "dragged to Backlog":
        start(agent, task)
        team.owner.move_task(id=task, columnId="Backlog")
    elif stage == "waiting":
        ask(agent, token := start(agent, task))
        agent.release_task(leaseToken=token)
    else:
        finish(agent, task, needsReview=True, nextStep="Deploy.")
    if stage in ("accepted", "approved", "taking its step"):
        settle(team, task, "accept", approveNextStep=stage != "accepted")
    elif stage == "dragged out of review":
        team.owner.move_task(id=task, columnId="Todo")
    elif stage in ("dropped", "sent back"):
        settle(team, task, "drop" if stage == "dropped" else "rework", note="No.")
    return task, start(agent, task) if stage == "taking its step" else None


@pytest.mark.parametrize(
    ("stage", "allowed"),
    [
        *((stage, set()) for stage in ("waiting", "review", "approved")),
        *((stage, set(FILING)) for stage in ("done", "accepted", "dropped", "taking its step")),
    ],
)
def test_during_and_after_a_review_an_agent_cannot_change_the_work_or_its_terms(lax, team, agent, stage, allowed):
    task, lease = brought_to(stage, team, agent)
    edits = FILING | TERMS | ONLY_PEOPLE | ({} if lease else PLACE)
    replies = {name: agent.attempt("update_task", id=task, leaseToken=lease, **{name: edits[name]}) for name in edits}
    assert {name: reply.get("code") for name, reply in replies.items()} == {
        name: None if name in allowed else "forbidden" for name in edits
    }


@pytest.mark.parametrize("rule", [{"needsReview": True}, {"projectId": "Prod"}])
def test_before_a_review_no_edit_takes_the_review_away(lax, team, owner, agent, rule):
    owner.create_project(name="Plain")
    finish(agent, "T-1")
    task = team.task(**rule)
    edits = FILING | TERMS | {"needsReview": False, "projectId": "Plain", "columnId": "Done"}
    del edits["verification"]  # A check cannot be taken off again, and would hold the task in `verifying`.
    for name, value in edits.items():
        agent.attempt("update_task", id=task, **{name: value})
        agent.attempt("update_task", id=task, clear=[name])
    assert finish(agent, task)["state"] == "review"


@pytest.mark.parametrize("rule", [{"needsReview": True}, {"instructions": "Never push."}])
def test_a_project_with_rules_keeps_them_and_its_name_and_repository(team, owner, agent, rule):
    project = owner.create_project(name="Prod", **rule)["project"]["id"]
    for name in {"name", "repo", *rule}:
        assert agent.refused.update_project(projectId="Prod", **{name: PROJECT_RULES[name]})["code"] == "forbidden"
    agent.update_project(projectId="Prod", **PROJECT_FILING)
    assert agent.refused.create_project(name="Prod")["field"] == "name"
    agent.initialize_board(projects=[PROJECT_RULES | {"name": "prod"}])
    assert owner.list_projects()["projects"] == [{"id": project, "name": "Prod"} | PROJECT_FILING | rule]


def needing_a_person(kind, team, agent):
    fields = {"reviewed": {"needsReview": True}, "in Prod": {"projectId": "Prod"}, "a person's": {"assignee": "Owner"}}
    return team.task(**fields[kind]) if kind in fields else brought_to(kind, team, agent)[0]


KINDS = ["reviewed", "in Prod", "a person's", "review", "sent back", "stopped", "taking its step", "dropped"]


@pytest.mark.parametrize("kind", KINDS)
def test_an_agent_cuts_no_link_behind_which_a_person_is_needed(lax, team, owner, agent, kind):
    gate = needing_a_person(kind, team, agent)
    near = team.task(dependsOn=[gate])
    far = team.task(dependsOn=[near])
    subtask = team.task(parentId=far)
    for operation, task, arguments in [
        ("update_task", near, {"clear": ["dependsOn"]}),
        ("update_task", far, {"dependsOn": ["T-1"]}),
        ("update_task", subtask, {"clear": ["parentId"]}),
        ("update_task", subtask, {"parentId": "T-1"}),
        ("update_task", near, {"columnId": "Done"}),
        ("move_task", subtask, {"columnId": "Done"}),
        ("trash_task", gate, {}),
        ("trash_task", near, {}),
        ("trash_task", far, {}),
    ]:
        assert agent.attempt(operation, id=task, **arguments).get("code") == "forbidden", (operation, task)
    agent.update_task(id=far, dependsOn=[near, "T-1"])
    agent.update_task(id=far, dependsOn=[near])
    owner.update_task(id=near, clear=["dependsOn"])
    agent.update_task(id=far, clear=["dependsOn"])


def test_a_parent_does_not_get_past_a_subtask_that_needs_a_person(lax, team, agent):
    parent = team.task()
    middle = team.task(parentId=parent)
    gate = team.task(parentId=middle, needsReview=True)
    for task in (middle, gate):
        assert agent.refused.update_task(id=task, clear=["parentId"])["code"] == "forbidden"
        assert agent.refused.trash_task(id=task)["code"] == "forbidden"
    lease = start(agent, parent)
    assert agent.refused.move_task(id=parent, columnId="Done", leaseToken=lease)["code"] == "forbidden"
    assert agent.complete_task(leaseToken=lease, outcome="Done.")["state"] == "review"
    assert (item_of(team, parent)["reasons"], item_of(team, parent)["waitsFor"]) == (["waits_for_person"], gate)


@pytest.mark.parametrize("stage", ["sent back", "stopped", "dragged to Backlog", "dragged out of review"])
def test_work_that_a_person_objected_to_has_no_way_round_its_next_review(lax, team, agent, stage):
    task, _ = brought_to(stage, team, agent)
    assert agent.refused.move_task(id=task, columnId="Done")["code"] == "forbidden"
    assert agent.refused.trash_task(id=task)["code"] == "forbidden"
    lease = start(agent, task)
    assert agent.refused.move_task(id=task, columnId="Done", leaseToken=lease)["code"] == "forbidden"
    assert agent.complete_task(leaseToken=lease, outcome="Done.")["state"] == "review"


def test_a_holder_cannot_move_past_a_comment_that_it_has_not_read(lax, owner, agent):
    lease = start(agent, "T-1")
    owner.add_comment(id="T-1", body="Wait.")
    assert agent.refused.move_task(id="T-1", columnId="Done", leaseToken=lease)["code"] == "forbidden"


def test_an_agent_may_rearrange_subtasks_under_a_parent_that_is_reviewed(lax, team, agent):
    one, other = team.task(projectId="Prod"), team.task(projectId="Prod")
    assert agent.update_task(id=team.task(parentId=one), parentId=other)["task"]["parentId"] == other


def test_a_subtask_cannot_leave_a_parent_that_a_person_dropped(lax, team, agent):
    subtask = team.task(parentId=brought_to("dropped", team, agent)[0])
    assert agent.refused.update_task(id=subtask, clear=["parentId"])["code"] == "forbidden"


def test_a_task_that_a_person_gave_to_a_person_stays_theirs(lax, team, agent):
    team.person("Bob")
    assigned, dragged = team.task(assignee="Bob"), team.task(columnId="Doing")
    for task in (assigned, dragged):
        for edit in ({"assignee": "me"}, {"clear": ["assignee"]}, {"columnId": "Done"}):
            assert agent.refused.update_task(id=task, **edit)["code"] == "forbidden"
    assert agent.refused.move_task(id=dragged, columnId="Todo")["code"] == "forbidden"
    agent.update_task(id="T-1", assignee="Bob")
    agent.update_task(id="T-1", assignee="me")


@pytest.mark.parametrize("shelving", ["trash_task", "archive_task"])
def test_unfinished_work_that_a_person_put_away_stays_away(lax, team, owner, agent, shelving):
    task, _ = brought_to("review", team, agent)
    owner.expect(True, shelving, id=task)
    agent.refused.move_task(id=task, columnId="Todo")
    agent.attempt("trash_task", id=task)
    assert agent.refused.restore_task(id=task)["code"] == "forbidden"
    assert owner.restore_task(id=task)["task"]["state"] == "todo"


def test_an_agent_makes_no_subtask_in_done_under_a_reviewed_project(lax, team, agent):
    parent = team.task(projectId="Prod")
    assert agent.refused.create_task(title="Done", parentId=parent, columnId="Done")["code"] == "forbidden"


@pytest.mark.parametrize("row", ["1,Plan,Done,Other,", "1,Plan,Done,,Prod"])
def test_an_agents_import_changes_no_finished_work(lax, owner, agent, row):
    header = "ID,Title,Status,Description,Project\n"
    imported(owner, header + "1,Plan,Done,,\n")
    assert counts(imported(agent, header + row)) == (0, 0, 1)
    assert counts(imported(owner, header + row)) == (0, 1, 0)


def test_imported_subtasks_wait_for_what_their_parent_depends_on(owner, agent):
    rows = "ID,Title,Status,Parent,Blocked by\n1,Database,Open,,\n2,Reports,Open,,1\n3,Query,Open,2,\n"
    imported(owner, rows, mapping={"Open": "Todo"})
    assert [task["title"] for task in agent.get_my_work()["ready"]] == ["Database"]


def test_initializing_says_when_a_project_was_made_first_without_its_review_rule(owner, agent):
    agent.create_project(name="Prod")
    [project] = owner.initialize_board(projects=[{"name": "Prod", "needsReview": True}])["projects"]
    assert "not reviewed" in project["hint"]


def test_an_agent_may_clear_away_plain_work_in_any_order(team, agent):
    first = team.task()
    second = team.task(dependsOn=[first])
    third = team.task(dependsOn=[second])
    agent.trash_task(id=first)
    agent.trash_task(id=second)
    assert "blocked" not in agent.update_task(id=third, clear=["dependsOn"])["task"]
