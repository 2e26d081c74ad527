"""The dialog that asks first, and other presses that need a look."""

from playwright.sync_api import expect

from tests.http.pages.inbox_items import RECEIPT, STEP
from tests.http.pages.pages import agree, button, opened, pause_clock, question, toast, wait_with_clock
from tests.steps import start


def test_a_question_names_every_task_and_takes_no_stray_key(new_page, server, team, owner, agent, accessible, shots):
    start(agent, team.task("Held <b>now</b>"))
    owner.bulk_create_tasks(tasks=[{"title": f"Idea {n}", "columnId": "Backlog"} for n in range(10)])
    page = opened(new_page, server, owner, "/list", phone=True)
    page.get_by_label("Select all").check()
    page.locator(".selection-bar [name=columnId]").select_option("todo")
    button(page, "Apply").tap()
    expect(question(page).locator("section", has_text="Ends the run")).to_contain_text("T-1 Held <b>now</b>")
    expect(question(page).locator("section", has_text="Lets agents start").locator("li")).to_have_count(11)
    expect(button(question(page), "Go ahead")).to_be_in_viewport(ratio=1)
    accessible(page)
    shots(page, "question")

    pause_clock(page)
    page.keyboard.type("the end\n")
    expect(question(page)).to_be_visible()
    page.clock.run_for(700)
    page.keyboard.press("Enter")
    expect(toast(page)).to_contain_text("11 tasks")
    assert team.state("T-1") == "todo"


def test_giving_up_ownership_is_asked_first(new_page, server, team, owner, shots):
    team.person("Second", role="owner")
    page = opened(new_page, server, owner, "/settings/people")
    for answer in ("Cancel", "Make member"):
        page.get_by_label("Manage Owner").click()
        button(page, "Make member").click()
        expect(question(page)).to_contain_text("You will no longer be an owner")
        shots(page, "question-owner")
        button(question(page), answer).click()
    expect(toast(page)).to_have_text("Owner is now a member.")


def test_an_assignee_change_is_undone_or_asked_first(new_page, server, team, owner, agent):
    team.person("Second")
    task = team.task(assignee="Owner")
    page = opened(new_page, server, owner, f"/tasks/{task}")
    chosen = page.locator("#choose-assignee option:checked")
    page.get_by_label("Assignee").select_option(label="Second")
    button(page, "Undo").click()
    expect(chosen).to_have_text("Owner")
    page.get_by_label("Assignee").select_option(label="Nobody")
    button(question(page), "Cancel").click()
    expect(chosen).to_have_text("Owner")
    page.get_by_label("Assignee").select_option(label="Nobody")
    agree(page)
    expect(toast(page)).to_contain_text("Unassigned T-1.")
    assert agent.start_task()["task"]["id"] == task


def test_a_step_that_has_just_come_under_the_pointer_is_not_approved(new_page, server, team, owner, agent):
    def finish():
        task = team.task()
        agent.complete_task(leaseToken=start(agent, task), **RECEIPT, nextStep=STEP)
        return task

    finish()
    page = opened(new_page, server, owner, "/board")
    box = button(page, "Approve this step").bounding_box()
    pause_clock(page)
    second = finish()
    wait_with_clock(page, button(page.locator(f"#{second}"), "Approve this step"))
    point = {"x": box["x"] + 10, "y": box["y"] + 10}
    assert page.evaluate("({x, y}) => document.elementFromPoint(x, y).matches('button')", point) is False
    page.clock.run_for(700)
    assert page.evaluate("({x, y}) => document.elementFromPoint(x, y).matches('button')", point) is True
