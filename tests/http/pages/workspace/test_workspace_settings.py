from playwright.sync_api import expect

from app.http.pages.edits import fingerprint
from tests.http.pages.pages import Plain, button, opened, saved


def test_an_owner_sets_the_zone_cap_and_columns(new_page, server, owner, agent, accessible):
    page = opened(new_page, server, owner, "/settings/workspace")
    page.get_by_label("Time zone").select_option("Asia/Tokyo")
    saved(page, button(page, "Save").click)
    page.get_by_label("Items").fill("3")
    button(page, "Save the cap").click()
    expect(page.get_by_text("Now 0 of 3 items")).to_be_visible()
    assert agent.get_board_state()["timeZone"] == "Asia/Tokyo"
    page.get_by_label("Items").fill("")
    button(page, "Save the cap").click()
    expect(page.get_by_text("Now 0 of 5 items")).to_be_visible()

    button(page, "Add a column").click()
    page.get_by_label("Column name").fill("Testing")
    button(page, "Add column").click()
    page.get_by_label("Change Testing").click()
    button(page, "Move left").click()
    expect(page.locator("#columns .grow > b")).to_have_text(["Backlog", "Todo", "Testing", "Doing", "Done"])
    accessible(page)


def test_a_phone_shows_the_current_settings_tab(new_page, server, owner):
    page = opened(new_page, server, owner, "/settings/notifications", phone=True)
    current = page.locator(".settings > nav [aria-current]")
    expect(current).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 1200, "height": 800})
    page.reload()
    page.set_viewport_size({"width": 360, "height": 800})  # As when a tablet is turned.
    expect(current).to_be_in_viewport(ratio=1)


def test_a_member_may_change_columns_but_not_the_cap(server, team):
    browser = Plain(server, team.person())
    assert "Only an owner" in browser.get("/settings/workspace").text
    assert browser.post("/settings/workspace", {"capItems": "99"}).status_code == 403
    assert browser.post("/settings/workspace/columns/todo", {"name": "Ready", "was.name": fingerprint("Todo")}).ok
