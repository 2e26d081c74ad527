"""What the server makes of moves, bulk edits and Undo."""

import html
import random
import re

import pytest

from tests.http.pages.pages import Plain, order
from tests.steps import ask, finish, review, start


@pytest.fixture
def browser(server, owner):
    return Plain(server, owner)


def text(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split())


def card(browser, task):
    return text(re.search(rf'<li id="{task}".*?</li>', browser.get("/board").text, re.DOTALL)[0])


def shown(browser, column):
    cards = browser.get("/board").text.partition(f'id="cards-{column}"')[2].partition("</ul>")[0]
    return re.findall(r'<li id="(T-\d+)"', cards)


def question(browser, path, fields=()):
    """What the person is asked, and the fields with which they say yes."""
    asked = browser.post(path, fields, headers={"X-Dibs-Page": "/board"}).json()
    return asked["overrideQuestion"].splitlines()[2:], dict(fields) | {"override": asked["overrideValue"]}


def offer(reply):
    """The toast's words, and each of its buttons as a form."""
    toast = reply.text.partition('class="toast offer"')[2].partition("</div>")[0]
    forms = re.findall(r'<form[^>]*action="([^"]*)"(.*?)</form>', toast, re.DOTALL)
    buttons = {
        text("<" + form): (action, dict(re.findall(r'name="(\w+)" value="([^"]*)"', form))) for action, form in forms
    }
    return text(re.search("<p>(.*?)</p>", toast)[1]) if toast else None, buttons


def test_todo_is_shown_and_listed_in_the_order_that_agents_get_it(team, owner, agent, browser):
    chance = random.Random(16)
    for _ in range(14):
        due = chance.choice([None, None, "2040-01-01", "2041-06-01T09:00:00.5Z"])
        team.task(priority=chance.choice([None, "low", "medium", "high", "urgent"]), dueAt=due)
    owner.resolve_item(itemId=review(team, agent)[1], verdict="rework", note="Again")
    for _ in range(8):
        moved, below = chance.sample(range(1, 16), 2)
        owner.move_task(id=moved, columnId="Todo", beforeId=below)
    on_board, listed, page = shown(browser, "todo"), [], {"nextCursor": None}
    while "nextCursor" in page:
        page = owner.list_tasks(columnId="Todo", limit=2, cursor=page["nextCursor"])
        listed += [task["id"] for task in page["tasks"]]
    assert on_board == listed == [agent.start_task()["task"]["id"] for _ in range(15)]


@pytest.mark.parametrize(
    ("top", "dragged", "reason", "label"),
    [
        ({"priority": "high"}, {"priority": "low"}, "T-1 has a higher priority", "Give T-3 high priority"),
        ({"dueAt": "2040-01-05"}, {}, "T-1 has a due date", "Give T-3 the due date 5 Jan 2040"),
        (
            {"priority": "urgent", "dueAt": "2040-01-05"},
            {"dueAt": "2040-02-01"},
            "T-1 has a higher priority",
            "Give T-3 urgent priority and the due date 5 Jan 2040",
        ),
    ],
)
def test_a_drop_that_is_outranked_says_by_what_and_offers_to_hold(team, agent, browser, top, dragged, reason, label):
    team.task(**top), team.task(**top), team.task(**dragged)
    said, buttons = offer(browser.post("/tasks/T-3/move", {"columnId": "todo", "beforeId": "T-1"}))
    assert said == f"Agents get T-1 before T-3, because {reason}."
    assert shown(browser, "todo") == ["T-1", "T-2", "T-3"]
    _, buttons = offer(browser.post(*buttons[label]))
    assert shown(browser, "todo") == ["T-3", "T-1", "T-2"]
    browser.post(*buttons["Undo"])
    assert shown(browser, "todo") == ["T-1", "T-2", "T-3"]
    assert agent.fetch(id="T-3").get("priority") == dragged.get("priority")


def test_a_drop_below_its_rank_offers_to_lower_it(team, browser):
    team.task(dueAt="2040-01-05"), team.task()
    _, buttons = offer(browser.post("/tasks/T-1/move", {"columnId": "todo", "afterId": "T-2"}))
    browser.post(*buttons["Give T-1 no due date"])
    assert shown(browser, "todo") == ["T-2", "T-1"]


def test_a_drop_at_the_bottom_of_done_stays_there(team, owner, browser):
    team.task(columnId="Done"), team.task(columnId="Done"), team.task()
    browser.post("/tasks/T-3/move", {"columnId": "done", "afterId": "T-1"})
    assert order(owner, "Done") == ["T-2", "T-1", "T-3"]


@pytest.mark.parametrize(
    ("taken", "place", "expected"),
    [
        ("T-2", {"afterId": "T-1", "beforeId": "T-2"}, ["T-1", "T-4", "T-3"]),
        ("T-1", {"beforeId": "T-1"}, ["T-4", "T-2", "T-3"]),
    ],
)
def test_a_drop_holds_when_an_agent_took_the_card_below(team, owner, agent, browser, taken, place, expected):
    for _ in range(4):
        team.task()
    start(agent, taken)
    browser.post("/tasks/T-4/move", {"columnId": "todo"} | place)
    assert order(owner, "Todo") == expected


def test_a_bulk_move_names_every_run_and_item_that_it_would_end(team, owner, agent, rival, browser):
    start(agent, team.task("A")), start(agent, team.task("B")), start(rival, team.task("C"))
    review(team, agent)
    team.task("Free")
    fields = {"id": ["T-1", "T-2", "T-3", "T-4", "T-5"], "columnId": "backlog"}
    lines, yes = question(browser, "/list/edit", fields)
    assert lines[:2] == ["Ends the run of Claude Code: T-1 “A”, T-2 “B”", f"Ends the run of {rival.name}: T-3 “C”"]
    assert (len(lines), lines[2].partition(" “")[0]) == (3, "Withdraws a review from the Inbox: T-4")
    assert [team.state(task) for task in fields["id"]] == ["doing", "doing", "doing", "review", "todo"]

    assert offer(browser.post("/list/edit", yes)) == (None, {})
    assert {team.state(task) for task in fields["id"]} == {"backlog"}
    assert owner.get_task_history(id="T-4")["events"][-1]["withdrewItem"] is True


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/tasks/T-1/move", {"columnId": "done"}),
        ("/tasks/T-1/trash", {}),
        ("/tasks/T-1/archive", {}),
        ("/list/trash", {"id": "T-1"}),
        ("/list/archive", {"id": "T-1"}),
    ],
)
def test_every_way_off_a_question_asks_first(team, agent, browser, path, fields):
    ask(agent, start(agent, team.task("A")))
    lines, yes = question(browser, path, fields)
    assert lines == ["Ends the run of Claude Code: T-1 “A”", "Withdraws a question from the Inbox: T-1 “A”"]
    assert len(team.inbox()) == 1
    browser.post(path, yes)
    assert team.inbox() == []


def test_checks_and_approvals_are_not_withdrawn_unasked(team, owner, agent, browser):
    finish(agent, team.task("A", verification=[{"type": "string_check", "contains": "x"}]))
    owner.resolve_item(itemId=review(team, agent, nextStep="Deploy")[1], verdict="accept")
    lines, _ = question(browser, "/list/trash", {"id": ["T-1", "T-2"]})
    assert [line.partition(" “")[0] for line in lines] == [
        "Stops the verifying that is under way: T-1",
        "Withdraws the approval of a next step: T-2",
    ]


def test_a_yes_does_not_cover_a_run_that_began_since(team, agent, browser):
    lease = start(agent, team.task())
    _, yes = question(browser, "/tasks/T-1/move", {"columnId": "backlog"})
    agent.release_task(leaseToken=lease)
    start(agent, "T-1")
    assert question(browser, "/tasks/T-1/move", yes)[1] != yes
    assert team.state("T-1") == "doing"


def test_handing_work_to_agents_is_said_first_and_a_parent_takes_its_subtasks(team, owner, agent, browser):
    team.task("Plan", columnId="Backlog")
    team.task("Part", columnId="Backlog", parentId="T-1")
    team.task("Detail", columnId="Backlog", parentId="T-2")
    team.task("Mine", columnId="Backlog", parentId="T-1", assignee="me")
    lines, yes = question(browser, "/tasks/T-1/move", {"columnId": "todo"})
    assert lines == ["Lets agents start: T-1 “Plan”, T-2 “Part”, T-3 “Detail”"]
    said, buttons = offer(browser.post("/tasks/T-1/move", yes))
    assert (said, order(owner, "Backlog")) == ("Moved T-1 and 3 of its subtasks to Todo.", [])
    browser.post(*buttons["Undo"])
    assert order(owner, "Backlog") == ["T-1", "T-2", "T-3", "T-4"]


def test_unassigning_a_person_or_restoring_to_todo_also_hands_work_over(team, owner, agent, browser):
    team.task("A", assignee="me")
    owner.trash_task(id=team.task("B"))
    assert question(browser, "/list/edit", {"id": "T-1", "assignee": "-"})[0] == ["Lets agents start: T-1 “A”"]
    cleared = browser.form("/tasks/T-1", "/tasks/T-1/edit", "was.assignee") | {"assignee": ""}
    assert question(browser, "/tasks/T-1/edit", cleared)[0] == ["Lets agents start: T-1 “A”"]
    assert question(browser, "/tasks/T-2/restore")[0] == ["Lets agents start: T-2 “B”"]


def test_a_move_to_doing_keeps_the_assignee_and_history_says_what_changed(team, owner, browser):
    bob = team.person("Bob")
    team.task(), team.task(), team.task()
    browser.post("/list/edit", {"id": "T-1", "columnId": "doing", "assignee": bob.member_id})
    browser.post("/list/edit", {"id": "T-2", "columnId": "doing", "assignee": "-"})
    browser.post("/tasks/T-3/move", {"columnId": "doing"})
    assert [owner.fetch(id=number).get("assignee") for number in (1, 2, 3)] == ["Bob", None, "Owner"]
    assert "moved this from Todo to Doing, which set the assignee to “Owner”" in text(browser.get("/tasks/T-3").text)
    for column in ("todo", "doing", "todo"):
        browser.post("/list/edit", {"id": ["T-1", "T-3"], "columnId": column})
    assert [owner.fetch(id=number).get("assignee") for number in (1, 3)] == ["Bob", None]


def test_undo_puts_back_everything_but_what_has_changed_since(team, owner, browser, clock):
    for _ in range(3):
        team.task(columnId="Done", labels=["old"])
    finished = "SELECT finished_at FROM tasks WHERE workspace_id = %(ws)s AND number = 1"
    before = team.rows(finished)[0].finished_at
    clock.advance(hours=1)
    fields = {"id": ["T-1", "T-2"], "columnId": "doing", "priority": "high", "removeLabel": "OLD", "addLabel": "new"}
    _, buttons = offer(browser.post("/list/edit", fields))
    assert owner.fetch(id="T-1")["labels"] == ["new"]
    owner.update_task(id="T-2", title="Mine now")
    assert Plain(browser, team.person()).post("/undo", {"change": buttons["Undo"][1]["change"]}).status_code == 404

    assert "T-2 has changed since." in browser.post(*buttons["Undo"]).text
    first = owner.fetch(id="T-1")
    assert (first["labels"], first.keys() & {"priority", "assignee"}) == (["old"], set())
    assert (order(owner, "Done"), team.rows(finished)[0].finished_at) == (["T-3", "T-1"], before)
    assert (team.state("T-2"), team.history("T-1")[-2:]) == ("doing", ["moved", "updated"])
    assert browser.post(*buttons["Undo"]).ok
    assert owner.fetch(id="T-1")["version"] == first["version"]


def test_a_task_leaves_the_trash_for_where_it_was(team, owner, browser):
    owner.archive_task(id=team.task())
    browser.post(*offer(browser.post("/tasks/T-1/trash"))[1]["Undo"])
    assert team.history("T-1")[-2:] == ["trashed", "restored"]
    owner.trash_task(id="T-1")
    assert owner.restore_task(id="T-1")["task"].keys() & {"archivedAt", "trashedAt"} == {"archivedAt"}


def test_parents_and_subtasks_say_why_they_wait(team, owner, browser):
    team.task("Blocker")
    team.task("Top", dependsOn=["T-1"]), team.task(parentId="T-2"), team.task(parentId="T-3")
    team.task("Parent"), team.task(parentId="T-5", columnId="Backlog"), team.task(parentId="T-5")
    owner.archive_task(id=team.task(parentId="T-5"))
    owner.archive_task(id="T-1")
    assert "Blocked by T-1 (archived)" in card(browser, "T-2")
    assert "Blocked by its parent T-2, which waits for T-1" in card(browser, "T-3")
    assert "Blocked by its ancestor T-2, which waits for T-1" in card(browser, "T-4")
    assert "It waits for 2 subtasks. Still in Backlog: T-6." in card(browser, "T-5")
    assert "T-1 Blocker Archived" in text(browser.get("/tasks/T-2").text)
    assert "0 of 2 finished" in browser.get("/tasks/T-5").text
    owner.trash_task(id="T-2")
    assert "Blocked by its ancestor T-2 (in the trash)" in card(browser, "T-4")


def test_titles_sort_and_filter_without_case_or_accents(team, browser):
    for title in ("zulu", "Éclair", "apple", "Øre", "Straße"):
        team.task(title)

    def listed(query):
        return re.findall(r'<tr id="T-(\d)"', browser.get(f"/list?{query}").text)

    assert listed("sort=title") == ["3", "2", "4", "5", "1"]
    assert [listed(f"q={word}") for word in ("eclair", "ÉCL", "strasse", "äpp")] == [["2"], ["2"], ["5"], ["3"]]
