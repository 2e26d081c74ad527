import csv
import io

from playwright.sync_api import expect

from app.insights.audit import LISTS
from tests.http.pages.pages import Plain, opened
from tests.steps import ask, finish, review, start


def a_week(team, agent, rival):
    team.owner.create_project(name="Web")
    task = team.task("=HYPERLINK(1) <b>bold</b>", projectId="Web")
    start(agent, task)
    rival.refused.update_task(id=task, title="Mine")
    team.owner.force_release(id=task, reason="Wrong branch")
    finish(rival, task, outcome='@sum, "quoted"\nand a second line', nextStep="Deploy", usage={"costUsd": 1.5})
    team.owner.log_time(id=task, minutes=20)
    team.task(columnId="Done")
    review(team, agent)
    ask(agent, start(agent, team.task()))


def test_the_week_can_be_read_and_followed_into_its_lists(new_page, server, team, owner, agent, rival, accessible):
    page = opened(new_page, server, owner, "/insights")
    expect(page.get_by_text("Nothing happened in these days")).to_be_visible()
    a_week(team, agent, rival)
    page.reload()
    expect(page.get_by_role("region", name="Totals")).to_contain_text("$1.50")
    expect(page.get_by_role("img", name="Throughput")).to_be_visible()
    page.locator("#overrides summary").click()
    expect(page.locator("#overrides")).to_contain_text("<b>bold</b>")
    accessible(page)
    page.get_by_label("Project", exact=True).select_option(label="Web")
    page.locator("#runs").get_by_role("link", name="See all 2").click()
    expect(page.locator(".audit .chip")).to_have_text(["Completed", "Ended early"])
    accessible(page)
    page.get_by_role("link", name="Earlier").click()
    expect(page.get_by_text("None in these days")).to_be_visible()


def test_exports_keep_text_as_text_and_a_viewer_may_have_them(server, team, agent, rival):
    a_week(team, agent, rival)
    browser = Plain(server, team.owner)
    browser.session.cookies.update(team.person("Viewer", "viewer").cookies(server.url))

    def rows(name):
        return list(csv.DictReader(io.StringIO(browser.get(f"/insights/{name}").content.decode("utf-8-sig"))))

    (run,) = rows("runs.csv?who=Codex")
    assert run["title"] == "'=HYPERLINK(1) <b>bold</b>"
    assert (run["detail"], run["cost_usd"]) == ('\'@sum, "quoted"\nand a second line', "1.5")
    assert all(rows(f"{kind}.csv") for kind in (*LISTS, "agents", "projects"))
    assert len(rows("days.csv?days=364")) == 52
    assert all(browser.get(f"/insights/{kind}").ok for kind in LISTS)
    wrong = ("/nope", "/nope.csv", "?days=0", "?until=soon", "/runs?cursor=x", "?projectId=nope")
    assert [browser.get(f"/insights{rest}").status_code for rest in wrong] == [404, 404, 422, 422, 422, 404]
    assert all(browser.get(f"/insights?days=366&until={day}").ok for day in ("1900-01-01", "9000-12-31"))
