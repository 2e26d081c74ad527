"""Todoist, ClickUp, Azure DevOps and workbooks."""

from datetime import UTC, date, datetime

import pytest

from tests.transfer import samples
from tests.transfer.samples import backlog_of, items_of, refusal_of, workbook, zipped


def test_todoist_rows_are_tasks_sections_and_comments():
    backlog = backlog_of(samples.TODOIST)
    paint, brushes, water = backlog.items
    assert (backlog.source, paint.title, paint.labels, paint.priority) == ("Todoist", "Paint", ["garden"], "urgent")
    assert (paint.due, paint.estimate_minutes) == (datetime(2026, 3, 14, 8, tzinfo=UTC), 30)
    assert [(comment.body, comment.author) for comment in paint.comments] == [("The tin is empty", "Ann")]
    assert (brushes.parent in paint.aliases, brushes.priority, brushes.assignees) == (True, None, ["Bo"])
    assert (brushes.due, water.status, water.details["Due date"]) == (date(2026, 3, 1), "Weekly", "every monday")


def test_a_todoist_backup_gives_a_project_for_each_file():
    items = items_of(zipped({"Home [12].csv": samples.TODOIST, "Work [34].csv": samples.TODOIST}))
    assert [item.project for item in items] == ["Home"] * 3 + ["Work"] * 3
    assert [item.title for item in items if items[4].parent in item.aliases] == ["Paint"]


def test_clickup_lists_comments_and_unix_times_are_read():
    paint, brushes = items_of(samples.CLICKUP)
    assert (paint.labels, paint.assignees, paint.priority) == (["garden", "paint"], ["Ann", "Bo"], "high")
    assert (paint.due, paint.estimate_minutes, paint.description) == (date(2026, 3, 14), 30, "Two\ncoats")
    assert (paint.project, paint.parent, paint.comments, paint.details) == ("Home", "", [], {"Checklists": "- Sand"})
    assert (brushes.parent, brushes.stage, brushes.labels, brushes.description) == ("a1", "done", [], "")
    assert [(each.body, each.at.day) for each in brushes.comments] == [("Wide ones", 2)]


def test_azure_devops_title_columns_give_the_tree():
    shed, brushes, wide, crane = items_of(samples.AZURE)
    assert (shed.description, shed.labels, shed.sprint) == ("Two **coats**", ["garden", "paint"], "Sprint 1")
    assert [item.parent for item in (brushes, wide, crane)] == [each.aliases[-1] for each in (shed, brushes, shed)]
    assert [(item.stage, item.priority) for item in (brushes, crane)] == [("done", "urgent"), ("dropped", "medium")]
    assert (brushes.estimate_minutes, brushes.sprint) == (90, "")


def test_a_flat_azure_devops_query_links_by_parent():
    assert items_of("ID,Work Item Type,Title,State,Parent\n1,Epic,A,New,\n2,Task,B,New,1\n")[1].parent == "1"


def test_a_workbook_gives_its_first_sheet_of_tasks_and_offers_the_others():
    book = workbook(
        {
            "About": [["Made in spring"]],
            "Shed": [
                ["Our tasks"],
                [],
                ["ID", "Title", "Due", "Parent"],
                [1, "Paint, twice", 46095],
                [2, "Sand", "", 1],
            ],
            "Fence": [["Title"], ["Mend"]],
        }
    )
    backlog = backlog_of(book)
    paint, sand = backlog.items
    assert (paint.title, paint.due, sand.parent, sand.where) == ("Paint, twice", date(2026, 3, 14), "1", "row 5")
    assert backlog.databases == {"About": False, "Shed": True, "Fence": False}
    assert [item.title for item in items_of(book, databases=["shed", "Fence"])] == ["Paint, twice", "Sand", "Mend"]


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        (workbook({"Far": [["Title"], ["Paint"]]}, last_cell="XFD1048576"), "too large to read"),
        (workbook({"People": [["Name", "Email"], ["Ann", "ann@example.com"]]}), "no title column"),
        (zipped({"word/document.xml": ""}), "a Word document"),
    ],
    ids=["stray cell", "contacts", "Word"],
)
def test_other_office_files_are_refused_with_the_cause(sample, cause):
    assert cause in refusal_of(sample).message


def test_ids_that_a_spreadsheet_gave_a_point_still_link():
    mow, _, rake = items_of("ID,Title,Parent,Depends on\n1.0,Mow,,2.0\n2.0,Sharpen,,\n3.0,Rake,1.0,\n")
    assert (mow.ref, mow.blocked_by, rake.parent) == ("1", ["2"], "1")


def test_jira_links_and_finished_statuses_are_known_in_other_languages():
    header = "Podsumowanie,Klucz zgłoszenia,Status,Zewnętrzne łącze do zgłoszenia (Blokuje)"
    [item] = items_of(f"{header}\nFarba,DOM-1,ACABADO,DOM-2\n")
    assert (item.stage, item.blocks) == ("done", ["DOM-2"])


def test_a_bead_that_waits_for_another_depends_on_it():
    link = {"type": "waits-for", "depends_on_id": "b-2"}
    [item] = items_of({"id": "b-1", "title": "Paint", "status": "open", "issue_type": "task", "dependencies": [link]})
    assert item.blocked_by == ["b-2"]
