"""One task's page, in Chromium."""

from functools import partial

import pytest
from playwright.sync_api import expect

from tests.http.pages.pages import button, opened, saved, toast


@pytest.fixture
def visit(new_page, server):
    return partial(opened, new_page, server)


def description(page):
    return page.locator("#edit-words").get_by_label("Description")


def save(page):
    saved(page, button(page.locator("main"), "Save").click)


def test_an_agents_change_arrives_without_disturbing_an_open_editor(team, owner, agent, visit):
    task = team.task("Old title", description="Start")
    page = visit(owner, f"/tasks/{task}")
    page.keyboard.press("e")
    description(page).fill("Start, and a thought half")

    agent.update_task(id=task, title="The agent's title", priority="high")
    agent.add_comment(id=task, body="I renamed it.")
    expect(page.locator("#comments")).to_contain_text("I renamed it.")
    expect(page.get_by_label("Priority")).to_have_value("high")
    page.keyboard.type(" finished")
    save(page)

    expect(page.locator("h1")).to_have_text("The agent's title")
    assert owner.fetch(id=task)["description"] == "Start, and a thought half finished"


def test_two_people_editing_one_field_never_silently_overwrite(team, owner, visit, accessible, shots):
    task = team.task(description="Start")
    page = visit(owner, f"/tasks/{task}")
    page.keyboard.press("e")
    description(page).fill("Mine")
    team.person().update_task(id=task, description="Theirs")
    page.reload()  # The draft remembers what it started from.
    expect(description(page)).to_have_value("Mine")

    save(page)
    expect(page.get_by_role("alert")).to_contain_text("Theirs")
    assert owner.fetch(id=task)["description"] == "Theirs"
    accessible(page)
    shots(page, "task-conflict")
    description(page).fill("Theirs and mine")
    button(page, "Replace it with mine").click()
    expect(page.locator(".task-description")).to_have_text("Theirs and mine")
    page.reload()
    expect(description(page)).to_be_hidden()


def test_a_task_is_planned_from_its_page(team, owner, visit, accessible, shots):
    team.task("Groundwork")
    task = team.task("Build", description="- [ ] one\n- [ ] two")
    page = visit(owner, f"/tasks/{task}")
    shots(page, "task-new")
    for name in ("one", "two"):
        page.get_by_role("checkbox", name=name).click()
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)
    page.get_by_role("checkbox", name="one").click()
    expect(page.get_by_role("checkbox", name="one")).not_to_be_checked()
    page.get_by_label("Priority").select_option("urgent")
    expect(page.locator("#history")).to_contain_text("set the priority to “urgent”")
    expect(page.get_by_label("Priority")).to_have_value("urgent")

    page.locator("#property-dependsOn summary").click()
    page.get_by_label("Tasks that must be done first").fill("T-99")
    save(page)
    expect(toast(page)).to_have_text("There is no task T-99.")
    page.get_by_label("Tasks that must be done first").fill("t-1")
    save(page)
    expect(page.locator("#status")).to_contain_text("Blocked by T-1")

    page.get_by_label("Edit the brief").click()
    page.get_by_label("Outcome").fill("It works.")
    save(page)
    expect(page.locator("#brief")).to_contain_text("Not said yet: what may be touched")
    button(page, "Add a check").click()
    page.get_by_text("A page answers").click()
    page.get_by_label("Address").fill("https://example.com/health")
    shots(page, "task-add-check")
    button(page, "Add check").click()
    expect(page.locator("#checks li")).to_contain_text("https://example.com/health answers")
    page.get_by_label("Add a subtask").fill("A part")
    page.keyboard.press("Enter")
    expect(page.locator("#subtasks li")).to_contain_text("A part")
    page.get_by_label("Write a comment").fill("Go **on**")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".comment strong")).to_have_text("on")
    page.get_by_text("Time logged").click()
    page.get_by_label("Minutes that you spent").fill("90")
    button(page, "Log time").click()
    expect(page.locator("#time summary")).to_contain_text("1 h 30 min")
    accessible(page)

    fetched = owner.fetch(id=task)
    assert fetched["description"] == "- [ ] one\n- [x] two"
    assert (fetched["priority"], fetched["outcome"], fetched["dependsOn"]) == ("urgent", "It works.", ["T-1"])
    assert fetched["verification"] == [{"type": "http", "url": "https://example.com/health"}]
    button(page, "Remove check 1").click()
    expect(page.locator("#checks li")).to_have_count(0)


def test_a_run_is_force_released_and_every_run_stays_on_show(team, owner, agent, rival, visit, accessible):
    task = team.task()
    lease = agent.start_task(id=task)["leaseToken"]
    page = visit(owner, f"/tasks/{task}", phone=True)
    button(page, f"Stop {task}").tap()
    page.get_by_label("Reason").fill("Wrong branch")
    button(page, "Start again").tap()
    expect(page.locator("#runs")).to_contain_text("Wrong branch")
    agent.refused.complete_task(leaseToken=lease, outcome="Too late")

    rival.complete_task(
        leaseToken=rival.start_task(id=task)["leaseToken"],
        outcome="All done",
        artifacts=[{"kind": "url", "uri": "https://example.com/1"}, {"kind": "url", "uri": "javascript:alert(1)"}],
        notDone=["The docs"],
    )
    expect(page.locator("#runs")).to_contain_text("The docs")
    expect(page.locator("#runs")).to_contain_text("came after the lease was lost")
    expect(page.locator("#runs a")).to_have_text(["https://example.com/1"])
    accessible(page)
    page.get_by_label("Show history by").select_option("Codex")
    expect(page.locator(".history b")).to_have_text(["Codex", "Codex"])


def test_text_typed_offline_is_kept_and_not_claimed_as_sent(team, owner, visit):
    page = visit(owner, f"/tasks/{team.task()}")
    page.get_by_label("Write a comment").fill("In a tunnel")
    page.context.set_offline(True)
    button(page, "Comment").click()
    expect(toast(page)).to_contain_text("offline, so this was not sent")
    expect(page.get_by_text("Offline: this page")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("Offline: this page")).to_be_hidden()
    button(page, "Comment").click()
    expect(page.locator(".comment")).to_contain_text("In a tunnel")


def test_a_draft_outlasts_a_lapsed_sign_in(team, owner, server, visit):
    page = visit(owner, f"/tasks/{team.task()}")
    page.get_by_label("Write a comment").fill("Worth keeping")
    page.context.clear_cookies(name=next(iter(owner.cookies(server.url))))
    button(page, "Comment").click()
    page.wait_for_url("**/sign-in*")
    owner.sign_in(page, server).goto(f"{server.url}/tasks/T-1")
    expect(page.get_by_label("Write a comment")).to_have_value("Worth keeping")


def test_forms_work_without_javascript(team, owner, agent, visit):
    page = visit(owner, "/board", javascript=False)
    page.get_by_label("Add a task to Todo").click()
    page.get_by_label("Title of a new task in Todo").fill("Plain")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Plain").click()
    page.locator("#words-editor summary").click()
    description(page).fill("Mine")
    agent.update_task(id="T-1", description="Theirs")
    button(page.locator("#edit-words"), "Save").click()
    expect(page.locator("main pre")).to_have_text("Theirs")
    button(page, "Save").click()
    expect(page.locator(".task-description")).to_have_text("Mine")

    agent.start_task(id="T-1")
    page.get_by_label("Move from Todo").click()
    button(page, "Backlog").click()
    button(page, "Go ahead").click()
    expect(page.locator("#history")).to_contain_text("Override")
    assert team.state("T-1") == "backlog"
