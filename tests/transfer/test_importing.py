from concurrent.futures import ThreadPoolExecutor
from graphlib import TopologicalSorter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.change import change
from app.transfer import write
from app.transfer.links import Kind, links_to_cut
from tests.team import Team
from tests.transfer import samples
from tests.transfer.moving import count, counts, imported, refused, tasks


def test_fields_arrive_and_unfinished_work_waits_in_backlog(team, agent):
    report = imported(agent, samples.LINEAR.replace("owner@example.com", team.owner.email))
    plan, guide, flyers = tasks(team).values()
    assert counts(report) == (3, 0, 0)
    assert (plan["state"], plan["sourceStatus"], plan["sourceKey"]) == ("backlog", "Baking", "ENG-1")
    assert (plan["priority"], plan["labels"], plan["dueAt"]) == ("urgent", ["Docs", "Web"], "2026-03-10")
    assert (plan["assignee"], plan["sprintId"]) == ("Owner", agent.list_sprints()["sprints"][0]["id"])
    assert plan["description"] == "- [X] Pick a date\n\n---\n\n- **Estimate:** 3 points\n- **Team:** Core"
    assert (guide["state"], guide["parentId"], guide["projectId"]) == ("done", "T-1", plan["projectId"])
    assert (flyers["state"], flyers["dependsOn"]) == ("dropped", ["T-2"])
    assert agent.refused.start_task()["code"] == "nothing_ready"


def test_source_keys_and_comments_are_searchable(team, agent):
    imported(agent, samples.JIRA)
    assert agent.search(query="WEB-3")["results"][0]["title"] == "Pick a library"
    assert agent.search(query="ship")["results"][0]["title"] == "Add the form"


def test_comments_keep_author_and_date_but_cannot_pass_for_a_member(team, agent):
    imported(agent, samples.TRELLO)
    team.person("Member")
    imported(agent, samples.JIRA)
    comments = team.rows("SELECT * FROM comments WHERE workspace_id = %(ws)s ORDER BY seq")
    assert [(c.author, c.body, str(c.created_at.date())) for c in comments] == [
        ("Member", "First", "2026-01-01"),
        ("Member", "Second", "2026-01-02"),
        ("Member (imported)", "Looks fine; ship it", "2023-07-21"),
    ]


def test_times_without_a_zone_are_the_workspaces(team, owner):
    owner.update_workspace(timeZone="Asia/Tokyo")
    report = imported(owner, "Title,Due\nCall,2026-03-14 09:00\n")
    assert tasks(team)["Call"]["dueAt"] == "2026-03-14T00:00:00.000Z"
    assert "Asia/Tokyo" in report["warnings"][0]


def test_imported_tasks_obey_the_same_rules(team, agent):
    imported(agent, samples.PLAIN, mapping={"todo": "Todo", "In Progress": "todo"})
    assert agent.refused.start_task(id="T-2")["code"] == "dependencies_unmet"
    run = agent.start_task()
    agent.complete_task(leaseToken=run["leaseToken"], outcome="Written.")
    assert agent.start_task()["task"]["id"] == "T-2"
    assert team.task() == "T-4"


def test_imported_archived_task_can_be_restored(team, owner):
    imported(owner, samples.TRELLO)
    assert "archivedAt" in owner.fetch(id="T-3")
    owner.restore_task(id="T-3")
    assert "Fax the press" in [task["title"] for task in owner.list_tasks()["tasks"]]


def test_preview_tells_what_the_import_then_does_and_changes_nothing(team, owner):
    events = count(team, "events")
    preview = imported(owner, samples.JIRA, dryRun=True, mapping={"Closed": "skip"})
    assert (count(team, "tasks"), count(team, "sprints"), count(team, "events")) == (0, 0, events)
    assert [(each["status"], each["column"]) for each in preview["statuses"]] == [
        ("Deploy", "Backlog"),
        ("Live", "Done"),
        ("Closed", "Skipped"),
    ]
    assert {"what": "Log Work", "count": 1} in preview["leftOut"]
    report = imported(owner, samples.JIRA, mapping={"Closed": "skip"})
    assert report | {"id": preview["id"], "dryRun": True, "state": "previewed"} == preview
    assert counts(report) == (2, 0, 1)


def test_a_wrong_mapping_names_the_choices(owner):
    assert '"In progress"' in refused(owner, samples.PLAIN, mapping={"Started": "Todo"}).hint
    assert "Backlog, Todo" in refused(owner, samples.PLAIN, mapping={"Todo": "Next"}).hint


def test_an_import_notifies_nobody(team, owner):
    with change(team.dibs) as c:
        c.defer("UPDATE workspaces SET has_webhooks = true WHERE id = %(ws)s")
    imported(owner, samples.JIRA)
    assert team.rows("SELECT kind, payload FROM outbox WHERE workspace_id = %(ws)s") == []
    assert team.history("T-1") == ["created", "commented"]


def test_a_failure_half_way_leaves_nothing(team, owner, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(write, "_remember", lambda *_: 1 / 0)
        assert "changed nothing" in refused(owner, samples.LINEAR).message
    assert [count(team, table) for table in ("tasks", "projects", "origins")] == [0, 0, 0]
    assert counts(imported(owner, samples.LINEAR)) == (3, 0, 0)
    assert owner.fetch(id="T-1")["title"] == "Plan the launch"


@pytest.mark.parametrize("sample", samples.EVERY_SAMPLE, ids=range(len(samples.EVERY_SAMPLE)))
def test_the_same_file_again_changes_nothing(team, agent, sample):
    created = imported(agent, sample)["created"]
    events = count(team, "events")
    assert counts(imported(agent, sample)) == (0, 0, created)
    assert count(team, "events") == events


def test_racing_imports_make_no_duplicates(team, agent):
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda _: imported(agent, samples.LINEAR), range(3)))
    assert sorted(report["created"] for report in reports) == [0, 0, 3]


def test_a_second_import_brings_the_sources_changes_and_keeps_edits(team, owner):
    imported(owner, samples.JIRA)
    owner.update_task(id="T-1", title="Our own title", columnId="Todo", clear=["dependsOn", "parentId"])
    newer = samples.JIRA.replace("Add the form", "Their title").replace("Highest", "Low").replace("ship it", "wait")
    newer = newer.replace("Deploy,In Progress", "Live,Done").replace("Checkout", "Pay")
    assert counts(imported(owner, newer)) == (0, 2, 1)
    form = owner.fetch(id="T-1")
    assert (form["title"], form["state"], form["priority"]) == ("Our own title", "todo", "low")
    assert not {"dependsOn", "parentId"} & form.keys()
    assert (count(team, "comments"), owner.search(query="Pay")["results"][0]["id"]) == (2, "T-2")
    assert counts(imported(owner, newer)) == (0, 0, 3)


def test_work_finished_at_the_source_frees_what_it_blocked(owner, agent):
    imported(agent, samples.PLAIN, mapping={"Todo": "Todo"})
    assert counts(imported(owner, samples.PLAIN.replace("In progress", "Done"))) == (0, 1, 2)
    assert agent.start_task()["task"]["title"] == "Review the guide"


def test_a_renamed_project_is_not_made_again(team, owner):
    imported(owner, samples.LINEAR)
    owner.update_project(projectId="Launch", name="Go live")
    assert counts(imported(owner, samples.LINEAR)) == (0, 0, 3)
    assert count(team, "projects") == 1


def test_a_narrower_file_empties_nothing(team, owner):
    imported(owner, samples.JIRA)
    before = tasks(team)
    assert counts(imported(owner, "Summary,Issue key,Issue Type\nAdd the form,WEB-2,Task\n")) == (0, 0, 1)
    assert tasks(team) == before


def test_held_and_trashed_tasks_are_left_alone(team, owner, agent):
    imported(owner, samples.PLAIN)
    run = agent.start_task(id="T-1")
    owner.trash_task(id="T-2")
    newer = samples.PLAIN.replace("High", "Urgent").replace("low", "Urgent")
    report = imported(owner, newer)
    assert (counts(report), len(report["warnings"])) == ((0, 0, 3), 2)
    agent.release_task(leaseToken=run["leaseToken"])
    assert counts(imported(owner, newer)) == (0, 1, 2)


def test_unrelated_backlogs_that_share_ids_stay_apart(team, owner):
    def backlog(*titles):
        return {"tasks": [{"id": at, "title": title} for at, title in enumerate(titles, 1)]}

    imported(owner, backlog("Set up", "Parse", "Print"))
    assert counts(imported(owner, backlog("Set up", "Draw", "Paint"))) == (3, 0, 0)
    assert counts(imported(owner, backlog("Set up", "Draw", "Paint well", "Frame"))) == (1, 1, 2)
    assert list(tasks(team)) == ["Set up", "Parse", "Print", "Draw", "Paint well", "Frame"]


def test_a_later_page_links_to_an_earlier_one(team, owner):
    imported(owner, samples.JIRA)
    imported(owner, samples.JIRA_SEARCH)
    task = tasks(team)["Fix sign-in"]
    assert (task["parentId"], task["dependsOn"]) == ("T-2", ["T-3"])


@pytest.mark.parametrize(
    "file",
    [
        '[{"number": 1, "state": "OPEN", "title": "?"}]',
        "Summary,Issue key\n?,KAN-1\n",
        "ID,Title,Created\n1,?,2026-03-14\n",
    ],
)
def test_another_backlog_with_the_same_ids_overwrites_nothing(team, owner, file):
    imported(owner, file.replace("?", "Plan"))
    assert counts(imported(owner, file.replace("?", "Paint"))) == (1, 0, 0)


def test_a_namesake_made_on_another_day_is_another_task(team, owner):
    imported(owner, "Title,Status,Created\nWrite tests,Todo,2026-03-14\n")
    assert counts(imported(owner, "Title,Status,Created\nWrite tests,Done,2025-01-20\n")) == (1, 0, 0)


def test_dangling_links_and_loops_are_reported_and_skipped(team, owner):
    report = imported(owner, "ID,Title,Parent,Blocked by\n1,Epic,,\n2,Story,1,1\n3,Self,3,3\n4,Lost,9,2\n")
    assert {title: (task.get("parentId"), task.get("dependsOn")) for title, task in tasks(team).items()} == {
        "Epic": (None, None),
        "Story": ("T-1", None),
        "Self": (None, None),
        "Lost": (None, ["T-2"]),
    }
    assert sorted(warning[:5] for warning in report["warnings"]) == ["Row 3", "Row 4", "Row 4", "Row 5"]


def test_a_loop_through_a_link_made_here_is_skipped(team, owner):
    imported(owner, "ID,Title\n1,First\n2,Second\n")
    owner.update_task(id="T-1", dependsOn=["T-2"])
    report = imported(owner, "ID,Title,Blocked by\n1,First,\n2,Second,1\n")
    assert (counts(report), count(team, "dependencies")) == ((0, 0, 2), 1)


@settings(max_examples=150)
@given(st.dictionaries(st.tuples(st.integers(0, 6), st.integers(0, 6)), st.sampled_from(Kind)))
def test_cuts_leave_no_loop_and_spare_the_boards_own_links(links):
    links = {pair: kind for pair, kind in links.items() if kind or pair[0] < pair[1]}
    waits = {waiter: {b: kind for (a, b), kind in links.items() if a == waiter} for waiter in range(7)}
    cut = set(links_to_cut(waits))
    TopologicalSorter({a: [b for b in awaited if (a, b) not in cut] for a, awaited in waits.items()}).prepare()
    assert all(links[pair] for pair in cut)
    assert not cut or any(a >= b for a, b in links)


def test_long_texts_lose_nothing(team, owner):
    imported(owner, f"Title,Description\n{'t' * 600},{'d' * 105_000}\n")
    [task] = team.rows("SELECT * FROM tasks WHERE workspace_id = %(ws)s")
    [rest] = team.rows("SELECT body FROM comments WHERE workspace_id = %(ws)s")
    assert (len(task.title), task.description + rest.body) == (500, f"{'t' * 600}\n\n{'d' * 105_000}")


def test_workspaces_do_not_share_imports(team, owner):
    imported(owner, samples.LINEAR)
    assert counts(imported(Team().owner, samples.LINEAR)) == (3, 0, 0)
