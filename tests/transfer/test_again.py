"""Importing a file again after it was sorted or edited, or after the board changed."""

import random

import pytest

from tests.team import Team
from tests.transfer import samples
from tests.transfer.moving import count, counts, exported, imported, tasks

ROWS = [
    "Release notes,Web,Done,For the site",
    "Release notes,App,Todo,For the store",
    "Release notes,App,Done,For the beta",
    "Release notes,App,Todo,For the beta",
    "Paint,Web,Todo,",
]


@pytest.mark.parametrize("numbered", [False, True])
def test_sorting_a_sheet_changes_nothing(owner, numbered):
    def sheet(rows):
        lines = [f"{row},{at}" if numbered else row for at, row in enumerate(rows, 1)]
        return "\n".join([f"Title,Project,Status,Notes{',ID' * numbered}", *lines])

    imported(owner, sheet(ROWS))
    for seed in range(6):
        report = imported(owner, sheet(random.Random(seed).sample(ROWS, len(ROWS))), dryRun=numbered)
        assert report["created"] == 0
        assert numbered or counts(report) == (0, 0, 5)


def test_renumbered_rows_keep_their_contents(team, owner):
    imported(owner, "ID,Title,Status\n1,Sand,Done\n2,Paint,Todo\n3,Rest,Todo\n")
    assert imported(owner, "ID,Title,Status\n1,Shop,Todo\n2,Sand,Done\n3,Paint,Todo\n4,Rest,Todo\n")["created"] == 1
    assert [(title, task["state"]) for title, task in tasks(team).items()] == [
        *(("Sand", "done"), ("Paint", "backlog"), ("Rest", "backlog"), ("Shop", "backlog"))
    ]


def test_a_plan_goes_to_todo_in_a_project_and_is_handed_out_in_order(team, owner, agent):
    project = owner.create_project(name="Shed")["project"]["id"]
    imported(agent, samples.SPEC_KIT, project="shed", column="Todo")
    assert {task["projectId"] for task in tasks(team).values()} == {project}
    order = []
    for _ in range(6):
        run = agent.start_task()
        assert agent.refused.start_task()["code"] == "nothing_ready"
        order.append(run["task"]["title"].split()[0])
        agent.complete_task(leaseToken=run["leaseToken"], outcome="Done.")
    assert order == ["Buy", "Setup", "Sand", "Prime", "Paint", "Walls"]


def test_a_plan_in_backlog_can_be_sent_to_todo_later(team, owner):
    imported(owner, samples.SPEC_KIT)
    assert counts(imported(owner, samples.SPEC_KIT, column="Todo")) == (0, 6, 1)
    assert (count(team, "tasks", "state = 'todo'"), counts(imported(owner, samples.SPEC_KIT))) == (6, (0, 0, 7))


def test_an_edited_plan_updates_its_tasks(team, owner):
    imported(owner, "# Shed\n- [ ] 1. Sand\n- [ ] 2. Paint the walls\n- [ ] 3. Hire a crane\n- [ ] 4. Rest\n")
    edited = "# Shed\n- [ ] 1. Shop\n- [x] 2. Sand\n- [ ] 3. Rest (depends on 4)\n- [ ] 4. Paint the walls green\n"
    report = imported(owner, edited)
    assert [
        (title, task["sourceKey"], task["state"], task.get("dependsOn")) for title, task in tasks(team).items()
    ] == [
        ("Sand", "2", "done", None),
        ("Paint the walls green", "4", "backlog", None),
        ("Hire a crane", "3", "backlog", None),
        ("Rest", "3", "backlog", ["T-2"]),
        ("Shop", "1", "backlog", None),
    ]
    assert "T-3" in report["warnings"][0]
    assert counts(imported(owner, edited)) == (0, 0, 4)


def test_subtasks_of_one_title_stay_with_their_parents(team, owner):
    north, south = "- [ ] North\n  - [x] Sand\n", "- [ ] South\n  - [ ] Sand\n"
    imported(owner, north + south)
    assert counts(imported(owner, south + north)) == (0, 0, 4)
    assert counts(imported(owner, "- [ ] East\n  - [ ] Sand\n" + south + north)) == (2, 0, 4)


def test_another_plan_with_a_common_task_stays_apart(owner):
    imported(owner, "# Plan\n- [x] Add sign-in\n- [x] Add sign-out\n- [x] Run the tests\n")
    assert counts(imported(owner, "# Plan\n- [ ] Draw\n- [ ] Print\n- [ ] Run the tests\n")) == (3, 0, 0)


def test_a_task_finished_since_keeps_the_files_date(team, owner):
    imported(owner, "Title,Status,Completed at\nPaint,Todo,\n")
    imported(owner, "Title,Status,Completed at\nPaint,Done,2023-05-01\n")
    assert count(team, "tasks", "finished_at::date BETWEEN '2023-04-30' AND '2023-05-01'") == 1


def test_a_task_whose_column_was_removed_still_moves(team, owner):
    owner.create_column(name="Ideas", kind="backlog")
    imported(owner, "Title,Status\nPaint,Todo\n", column="Ideas")
    owner.delete_column(columnId="Ideas")
    imported(owner, "Title,Status\nPaint,Done\n")
    assert tasks(team)["Paint"]["state"] == "done"


def test_a_workspaces_own_csv_adds_only_new_rows(team, owner):
    team.task("Paint")
    sheet = exported(owner, "csv")
    assert counts(imported(owner, sheet)) == (0, 0, 1)
    assert counts(imported(owner, f"{sheet},Sand,,,,,,,,,,T-1\n")) == (1, 0, 1)
    assert tasks(team)["Sand"]["parentId"] == "T-1"


def test_github_issues_join_the_project_of_their_repository(team, owner):
    project = owner.create_project(name="Shop", repo="git@github.com:acme/shop.git")["project"]["id"]
    issues = [
        {"title": name, "state": "OPEN", "url": f"https://github.com/acme/{name}/issues/1"} for name in ("shop", "blog")
    ]
    imported(owner, issues)
    assert tasks(team)["shop"]["projectId"] == project
    assert count(team, "projects", "repo_key = 'github.com/acme/blog'") == 1


def test_unknown_statuses_come_first_in_the_preview(owner):
    statuses = imported(owner, "Title,Status\nA,Done\nB,To do\nC,Baked\n", dryRun=True)["statuses"]
    assert [(each["status"], "unknown" in each) for each in statuses] == [
        ("Baked", True),
        ("Done", False),
        ("To do", False),
    ]


def test_a_blocker_that_waits_for_its_dependents_subtask_is_a_loop(team, owner):
    report = imported(owner, "ID,Title,Parent,Blocked by\n1,Epic,,3\n2,Story,1,\n3,Other,,2\n")
    assert (count(team, "dependencies"), len(report["warnings"])) == (1, 1)


def test_a_subtask_without_a_project_takes_its_parents(team, owner):
    imported(owner, "Title,Parent,Project\nWide brush,Brushes,\nBrushes,Paint,\nPaint,,Shed\n")
    assert count(team, "tasks", "project_id IS NOT NULL") == 3


def test_an_export_brings_its_name_and_assigns_people_who_join_later(team, owner):
    owner.update_workspace(name="Garden")
    team.task("Paint", assignee=team.person("Ann").email)
    export, other = exported(owner), Team()
    imported(other.owner, export)
    assert (exported(other.owner)["workspace"]["name"], "assignee" in tasks(other)["Paint"]) == ("Garden", False)

    [ann] = [person for person in export["people"] if person["name"] == "Ann"]
    ann["email"] = other.person("Ann").email
    assert counts(imported(other.owner, export)) == (0, 1, 0)
    assert tasks(other)["Paint"]["assignee"] == "Ann"
    other.owner.update_task(id="T-1", clear=["assignee"])
    assert counts(imported(other.owner, export)) == (0, 0, 1)
