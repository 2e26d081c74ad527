from datetime import UTC, date, datetime

from tests.transfer import samples
from tests.transfer.samples import backlog_of, items_of, refusal_of, zipped


def test_linear_keeps_its_fields():
    backlog = backlog_of(samples.LINEAR)
    plan, guide, flyers = backlog.items
    assert (backlog.source, plan.key, plan.priority, plan.labels) == (
        "Linear",
        "ENG-1",
        "urgent",
        ["Docs", "Web"],
    )
    assert (plan.description, plan.project, plan.details["Estimate"]) == (
        "- [X] Pick a date",
        "Launch",
        "3 points",
    )
    assert backlog.sprint_dates == {"Cycle 4": (date(2026, 3, 2), date(2026, 3, 16))}
    assert (guide.parent, guide.archived, guide.priority, flyers.blocked_by) == (
        "ENG-1",
        True,
        None,
        ["ENG-2"],
    )
    assert backlog.left_out["Roadmaps"] == 1


def test_linear_due_date_is_the_nearest_midnight():
    assert items_of(samples.LINEAR)[0].due == date(2026, 3, 10)


def test_linear_statuses_of_any_name_are_told_by_their_timestamps():
    assert [item.stage for item in items_of(samples.LINEAR)] == ["open", "done", "dropped"]


def test_jira_csv_keeps_its_fields():
    backlog = backlog_of(samples.JIRA)
    form = backlog.items[0]
    assert (form.labels, form.sprint, form.estimate_minutes) == (["ui", "forms"], "Sprint 2", 120)
    assert (form.due, form.parent, form.blocked_by) == (date(2023, 8, 1), "10001", ["WEB-3"])
    assert form.description == "## Goal\n- a **bold** form"
    [comment] = form.comments
    assert (comment.author, comment.body) == ("Member", "Looks fine; ship it")
    assert comment.at == datetime(2023, 7, 21, 9, tzinfo=UTC)
    assert backlog.left_out["Log Work"] == 1


def test_jira_category_outranks_resolution():
    assert [item.stage for item in items_of(samples.JIRA)] == ["open", "done", "dropped"]


def test_translated_jira_is_read():
    [item] = items_of(
        "Zusammenfassung;Vorgangsschlüssel;Status;Statuskategorie;Fälligkeitsdatum;"
        "Eingehende Verknüpfung (Blocks)\n"
        "Anmeldung;WEB-1;Live;Fertig;04/Mär/26 12:00 AM;WEB-2\n"
    )
    assert (item.key, item.stage, item.due, item.blocked_by) == ("WEB-1", "done", date(2026, 3, 4), ["WEB-2"])


def test_full_jira_export_in_an_unknown_language_is_known_by_its_shape():
    header = ",".join(f"sarake {number}" for number in range(25))
    backlog = backlog_of(f"{header}\nKorjaa,WEB-1,10001,Tehtävä,Avoin,WEB,Sivusto\n")
    [item] = backlog.items
    assert (backlog.source, item.title, item.status, item.project) == ("Jira", "Korjaa", "Avoin", "Sivusto")


def test_jira_search_keeps_its_fields_and_says_it_is_one_page():
    backlog = backlog_of(samples.JIRA_SEARCH)
    [item] = backlog.items
    assert (item.description, item.due, item.estimate_minutes) == ("It loops.", date(2026, 3, 14), 90)
    assert (item.parent, item.sprint, item.blocked_by, item.stage) == ("WEB-1", "Sprint 9", ["WEB-3"], "open")
    assert (item.comments[0].body, item.comments[0].at.hour) == ("**Seen**", 12)
    assert backlog.left_out == {"Links (Relates)": 1}
    assert "one page" in backlog.warnings[0]


def test_trello_keeps_order_checklists_and_comments():
    logo, name, _ = items_of(samples.TRELLO)
    assert logo.description == "Keep it simple.\n\n### Steps\n\n- [x] Sketch\n- [ ] Ink"
    assert [comment.body for comment in logo.comments] == ["First", "Second"]
    assert (logo.due, name.stage) == (datetime(2026, 3, 14, 16, 30, tzinfo=UTC), "done")
    assert "secret-address" not in repr(logo)


def test_odd_colour_and_dangling_member_do_not_stop_trello():
    logo = items_of(samples.TRELLO)[0]
    assert (logo.labels, logo.assignees) == (["Design", "green"], ["Member"])


def test_card_in_an_archived_list_is_archived():
    assert [item.archived for item in items_of(samples.TRELLO)] == [False, False, True]


def test_comments_that_the_file_lacks_are_counted():
    assert "only 2 of the cards' 5 comments" in backlog_of(samples.TRELLO).warnings[0]


def test_single_trello_card_is_read():
    [item] = items_of({**samples.TRELLO["cards"][2], "checklists": samples.TRELLO["checklists"][:1]})
    assert "- [x] Sketch" in item.description


def test_trello_csv_tells_namesakes_apart_and_says_what_it_lacks():
    backlog = backlog_of(
        "Card ID,Card Name,Labels,List Name,Comment Count,Archived,Due Complete\n"
        'c1,Report,"Design (green), (red)",Doing,3,FALSE,TRUE\n'
        "c2,Report,,Doing,0,true,false\n"
    )
    first, second = backlog.items
    assert (first.labels, first.stage, second.stage, second.archived) == (
        ["Design", "red"],
        "done",
        "open",
        True,
    )
    assert "3 comments" in backlog.warnings[0]


def test_github_keeps_its_fields():
    items = items_of(samples.GITHUB)
    assert [item.stage for item in items] == ["open", "done", "dropped"]
    crash = items[0]
    assert (crash.key, crash.blocked_by, crash.project) == (
        "example/site#1",
        ["example/site#2"],
        "example/site",
    )
    assert (crash.labels, crash.sprint, crash.comments[0].author) == (["bug"], "v1", "member")


def test_github_file_without_states_says_so():
    assert "Add state" in backlog_of([{"number": 1, "title": "Crash"}]).warnings[0]


def test_beads_keeps_blockers_and_parents_only():
    backlog = backlog_of(samples.BEADS)
    parser, lexer, printer = backlog.items
    assert (parser.priority, parser.estimate_minutes, parser.description) == (
        "urgent",
        45,
        "### Design\n\nTop down",
    )
    assert (lexer.priority, lexer.parent, lexer.stage, printer.blocked_by) == (
        "low",
        "bd-a",
        "done",
        ["bd-a"],
    )
    assert backlog.left_out == {"Deleted issues": 1, "Links (discovered-from)": 1}


def test_task_master_ids_restart_under_each_parent_and_tag():
    links = {item.key: (item.parent, item.blocked_by) for item in items_of(samples.TASK_MASTER)}
    assert links == {
        "1": ("", []),
        "2": ("", ["1"]),
        "2.1": ("2", []),
        "2.2": ("2", ["2.1"]),
        "2.3": ("2", ["2.2"]),
        "mobile/1": ("", []),
        "mobile/2": ("", ["mobile/1"]),
    }


def test_nested_notion_zip_gives_its_tasks_once_with_their_pages():
    backlog = backlog_of(samples.NOTION)
    assert [(item.title, item.stage, item.description) for item in backlog.items] == [
        ("Plan, then act", "done", "- [x]  Think"),
        ("Review", "open", "The first."),
        ("Review", "open", "The second."),
    ]
    assert backlog.items[0].due == date(2024, 5, 22)
    assert backlog.items[2].blocked_by == [samples.notion_id(2)]
    assert backlog.databases == {"Projects": False, "Tasks": True}


def test_other_notion_databases_can_be_chosen():
    assert [item.title for item in items_of(samples.NOTION, databases=["projects"])] == ["Launch"]
    assert '"Tasks"' in refusal_of(samples.NOTION, databases=["Chores"]).hint


def test_notion_zip_without_a_database_is_refused():
    assert "no database" in refusal_of(zipped({f"Page {samples.notion_id(1)}.md": "# Page"})).message


def test_any_csv_keeps_its_other_columns():
    guide, review, room = items_of(samples.PLAIN)
    assert (guide.labels, guide.estimate_minutes, guide.details) == (
        ["docs", "launch"],
        90,
        {"Customer": "Acme"},
    )
    assert (review.blocked_by, review.priority, room.stage) == (["Write the guide"], "low", "done")


def test_checkbox_or_date_can_mark_a_row_done():
    assert [item.stage for item in items_of("Name,Done?\nA,Yes\nB,No\n")] == ["done", "open"]
    assert [item.stage for item in items_of("Name,Notes,Completed\nA,,2026-01-02\nB,,\n")] == ["done", "open"]


def test_odd_values_are_reported_and_kept():
    backlog = backlog_of("Title,Priority,Due,Hours\nCall,Whenever,soon,NaN\n")
    assert backlog.items[0].details == {"Priority": "Whenever", "Due date": "soon", "Estimate": "NaN"}
    assert [warning[:6] for warning in backlog.warnings] == ["Row 2:"] * 3


def test_repeated_row_is_skipped_but_a_reused_id_loses_nothing():
    backlog = backlog_of("ID,Title\n1,Call\n1,Call\n1,Write\n")
    assert ([item.title for item in backlog.items], backlog.skipped) == (["Call", "Write"], 1)


def test_a_status_is_finished_only_by_its_whole_name():
    finished = ["DONE.", "4. Done", "Done (week 12)", "Sprint 3 - Done", "Done 2026", "100% complete", "Terminé(e)"]
    unfinished = ["Not done", "50% Complete", "Dev done", "Done - needs review", "Release 2", "Definition of Done"]
    items = items_of("Title,Status\n" + "\n".join(f"Task,{status}" for status in finished + unfinished))
    assert [item.status for item in items if item.stage == "done"] == finished


def test_an_older_notion_zip_gives_a_database_once_despite_its_views():
    files = {
        "Task List ea37c.csv": "Name,Status\nPlan,Done\nAct,\n",
        "Task List ea37c/Plan 12ab3.md": "# Plan\n\nStatus: Done\n\nThink first.",
        "Home 99aa1/Task List 77bb2.csv": "Name,Status\nPlan,Done\n",
    }
    assert [(item.title, item.description) for item in items_of(zipped(files))] == [
        ("Plan", "Think first."),
        ("Act", ""),
    ]
