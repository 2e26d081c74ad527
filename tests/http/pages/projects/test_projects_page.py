from playwright.sync_api import expect

from tests.http.pages.pages import agree, button, opened


def test_a_project_is_made_given_rules_and_a_memory(new_page, server, team, owner, agent, accessible):
    page = opened(new_page, server, owner, "/projects")
    button(page, "New project").click()
    page.keyboard.type("Web")
    page.get_by_label("Review every task").check()
    button(page, "Create project").click()
    expect(page.locator("#rules")).to_contain_text("A person reviews every task")

    button(page.locator("#rules"), "Edit").click()
    page.get_by_label("Standing instructions").fill("Run the tests.")
    page.get_by_label("Review every task").uncheck()
    button(page, "Save").click()
    expect(page.locator("#rules")).to_contain_text("Only when a task")
    button(page, "Record a decision").click()
    page.get_by_label("What was decided").fill("Use SVG")
    button(page, "Record").click()
    expect(page.locator(".memory")).to_contain_text("Use SVG")
    briefing = agent.start_task(id=team.task(projectId="Web"))["briefing"]
    assert (briefing["project"]["instructions"], briefing["memory"][0]["content"]) == ("Run the tests.", "Use SVG")
    accessible(page)

    page.goto(f"{server.url}/projects")
    expect(page.locator(".projects")).to_contain_text("1 open")
    accessible(page)
    page.goto(server.url + "/memory/" + agent.search(query="svg")["results"][0]["id"])
    page.get_by_label("Change this decision").click()
    button(page, "Forget").click()
    agree(page)
    expect(page.locator("#memory")).to_contain_text("Nothing yet")


def test_a_long_dialog_on_a_phone_keeps_its_button_in_view(new_page, server, owner):
    project = owner.create_project(name="Web", instructions="A line\n" * 30)["project"]["id"]
    page = opened(new_page, server, owner, f"/projects/{project}", phone=True)
    button(page.locator("#rules"), "Edit").tap()
    expect(button(page, "Save")).to_be_in_viewport(ratio=1)
