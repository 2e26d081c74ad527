from playwright.sync_api import expect

from app.accounts import usage
from app.change import reading
from app.http.pages.agents.untaken import why_untaken
from app.tasks.rules.loading import load_task
from tests.runners.test_pausing import register


def at_work(team, agent, title, line, **runner):
    team.task(title, **({"projectId": runner["projectId"]} if "projectId" in runner else {}))
    _, key = register(agent, **runner)
    run = agent.start_task(runnerKey=key)
    own = {"runnerKey": key, "runId": run["runId"]}
    agent.report_usage(tokens=184_200, costUsd=1.84, **own)
    say(agent, own, line, 1)
    return own


def say(agent, own, line, part):
    agent.append_log(part=part, entries=[{"kind": "output", "text": line}], **own)


def test_a_phone_watches_stops_and_pauses_agents(team, owner, agent, rival, server, new_page, accessible, shots):
    owner.create_project(name="Shop", repo="https://example.com/us/shop.git")
    owner.set_budget(costUsd=10)
    own = at_work(team, agent, "Add a basket to the checkout", "Running the tests", projectId="Shop", slots=2)
    broken = at_work(team, rival, "Translate the menu", "Out of quota", command="codex", machine="studio")
    fault = {"message": "Its runs fail quickly, on different tasks.", "detail": "Out of quota", "retrySeconds": 600}
    rival.report_fault(runnerKey=broken["runnerKey"], runs=[broken["runId"]], **fault)
    team.agent("Cursor").start_task(title="Fix the login form")
    page = new_page(phone=True)
    owner.sign_in(page, server)
    page.goto(f"{server.url}/agents")
    claude = page.get_by_role("article", name="claude on laptop")
    expect(claude).to_contain_text("$1.84 today")
    say(agent, own, "14 tests passed, 2 failed: <b>basket</b> totals are off by a cent", 2)
    expect(claude).to_contain_text("<b>basket</b>")
    accessible(page)
    shots(page, "agents")

    page.get_by_role("button", name="Stop T-1").click()
    page.get_by_role("dialog").get_by_label("Reason").fill("Use integers")
    shots(page, "agents-stop")
    page.get_by_role("button", name="Start again").click()
    expect(claude).to_contain_text("Waiting for a task")
    assert team.state("T-1") == "todo"
    page.get_by_role("button", name="Pause claude on laptop").click()
    expect(page.locator("#paused")).to_contain_text("claude on laptop")
    page.get_by_role("button", name="Pause everything").click()
    page.get_by_label("Reason (optional)").fill("Release day")
    page.get_by_role("dialog").get_by_role("button", name="Pause").click()
    expect(page.locator("#paused")).to_contain_text("Release day")

    page.goto(f"{server.url}/board")
    expect(page.locator("#T-1")).to_contain_text("The workspace is paused.")
    shots(page, "agents-board")
    page.get_by_role("button", name="Stop T-3").click()
    page.get_by_role("dialog").get_by_label("Reason").fill("Not today")
    page.keyboard.press("Enter")
    expect(page.locator("#column-backlog #T-3")).to_be_attached()
    page.locator("#paused").get_by_role("button", name="Resume").click()
    expect(page.locator("#paused")).to_contain_text("claude on laptop")

    page.goto(f"{server.url}/agents/spending")
    page.get_by_role("button", name="Set the budget of Shop").click()
    page.get_by_role("dialog").get_by_label("Dollars a day").fill("1.5")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#budgets")).to_contain_text("Spent")
    expect(page.get_by_role("dialog")).to_have_count(0)
    accessible(page)
    shots(page, "agents-spending")
    page.goto(f"{server.url}/inbox")
    shots(page, "agents-alert")
    page.get_by_role("button", name="Dismiss").first.click()
    expect(page.get_by_role("heading", name="budget for the project Shop")).to_be_visible()


def test_a_ready_card_says_why_nobody_would_take_it(team, owner, agent, rival):
    def why():
        with reading(owner.caller) as r:
            return why_untaken(r, [load_task(r, 1)])().get(1)

    owner.create_project(name="Shop", repo="https://example.com/shop.git")
    task = team.task(projectId="Shop")
    assert why() == "No runner is online."
    register(agent, repos=["https://example.com/other.git"])
    assert why() == "No runner takes tasks of Shop."
    runner, _ = register(agent, repos=["git@example.com:shop.git"], labels=["Bug"])
    assert why() == "No runner takes it without the label Bug."
    owner.update_task(id=task, labels=["bug"])
    assert why() is None
    owner.pause(runnerId=runner)
    assert why() == "The runner that would take it is paused."
    owner.update_task(id=task, assignee="Codex")
    assert why() == "It is assigned to Codex, which has no runner online."
    usage.admit(rival.caller)
    usage.flush()
    assert why() is None
