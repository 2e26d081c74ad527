from playwright.sync_api import expect

from tests.http.pages.pages import button, opened
from tests.steps import review


def test_a_name_completes_by_key_and_by_tap(team, owner, server, new_page, accessible, shots):
    for name in ("Zoë Adams", "Adam Bell"):
        team.person(name)
    page = opened(new_page, server, owner, f"/tasks/{team.task()}", phone=True)
    box, names = page.get_by_label("Write a comment"), page.locator("#mention-list [role=option]")
    box.press_sequentially("Ask @ada")
    expect(names).to_have_text(["Adam Bell", "Zoë Adams"])
    owner.add_comment(id="T-1", body="Meanwhile.")
    expect(page.locator(".comment")).to_have_count(1)
    accessible(page)
    shots(page, "mention")
    box.press("ArrowDown")
    box.press("Enter")
    box.press_sequentially("and @")
    names.filter(has_text="Adam Bell").tap()
    expect(box).to_have_value("Ask @Zoë Adams and @Adam Bell ")
    button(page, "Comment").click()
    expect(page.locator(".comment")).to_have_count(2)
    assert len(team.rows("SELECT id FROM personal_notices WHERE workspace_id = %(ws)s")) == 2


def test_a_reviewer_works_through_mine_without_meeting_others_items(team, owner, agent, server, new_page, shots):
    bob = team.person("Bob")
    project = owner.create_project(name="Billing")["project"]["id"]
    page = opened(new_page, server, bob, f"/projects/{project}")
    button(page, "Edit").click()
    page.get_by_label("Reviewer").select_option("Bob")
    button(page.locator("#edit-project"), "Save").click()
    expect(page.locator("#rules")).to_contain_text("Bob")
    for title, where in (("Invoices", "Billing"), ("Footer", None), ("Refunds", "Billing")):
        review(team, agent, {"title": title, "projectId": where})
    page.goto(f"{server.url}/inbox?show=mine")
    shots(page, "inbox-mine")
    for title in ("Invoices", "Refunds"):
        item = page.locator("#inbox > .item:visible")
        expect(item).to_contain_text(title)
        item.get_by_role("button", name="Accept").first.click()
    expect(page.locator("main")).to_contain_text("Nothing of yours waits")


def test_a_name_completes_in_a_new_task_on_any_page(team, owner, server, new_page, shots):
    team.person("Adam Bell")
    page = opened(new_page, server, owner, "/inbox", phone=True)
    page.get_by_role("navigation", name="Tabs").get_by_label("New task").tap()
    box = page.locator("#new-task-description")
    box.press_sequentially("Ask @ada")
    shots(page, "mention-in-dialog")
    page.get_by_role("option", name="Adam Bell").tap()
    expect(box).to_have_value("Ask @Adam Bell ")
