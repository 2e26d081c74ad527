"""A conflict outlasts a reload, in any editor."""

from playwright.sync_api import expect

from tests.http.pages.pages import button, opened, saved


def test_a_conflict_in_a_dialog_comes_back_with_all_that_was_changed(new_page, server, team, owner):
    project = owner.create_project(name="Web", instructions="Old")["project"]["id"]
    page = opened(new_page, server, owner, f"/projects/{project}")
    button(page.locator("#rules"), "Edit").click()
    page.get_by_label("Standing instructions").fill("Mine")
    page.get_by_label("Review every task").check()
    team.person().update_project(projectId=project, instructions="Theirs")
    button(page, "Save").click()
    expect(page.locator(".conflict")).to_contain_text("Theirs")
    page.reload()
    expect(page.locator(".conflict")).to_be_visible()
    saved(page, button(page, "Replace it with mine").click)
    stored = team.rows("SELECT instructions, needs_review FROM projects WHERE workspace_id = %(ws)s")
    assert [(row.instructions, row.needs_review) for row in stored] == [("Mine", True)]


def test_a_setting_is_kept_over_a_reload_only_while_it_is_in_conflict(new_page, server, team, owner):
    page = opened(new_page, server, owner, "/settings/workspace")
    name = page.locator("#general [name=name]")
    name.fill("Never saved")
    page.reload()
    expect(name).not_to_have_value("Never saved")
    name.fill("Mine")
    owner.update_workspace(name="Theirs")
    name.press("Enter")
    expect(page.locator(".conflict")).to_contain_text("Theirs")
    page.reload()
    expect(name).to_have_value("Mine")
    button(page, "Use theirs").click()
    page.reload()
    expect(name).to_have_value("Theirs")
    expect(page.locator(".conflict")).to_have_count(0)
