from playwright.sync_api import expect

from tests.http.pages.pages import Plain, button, opened
from tests.patches.test_patches import Runner

STORY = [
    {"kind": "note", "text": "T-1 started: Fix the menu"},
    {"kind": "message", "text": "I will read the **menu** first, and then run", "call": "message-1"},
    {"kind": "message", "text": "the tests. <script>alert(1)</script>", "call": "message-1"},
    {"kind": "tool", "text": "Read app/menu.py", "detail": "file_path: app/menu.py", "call": "1"},
    {"kind": "result", "text": "SOUP = 4", "call": "1"},
    {"kind": "tool", "text": "Bash uv run pytest tests/menu --maxfail=1 --color=no -k 'soup or bread'", "call": "2"},
    {"kind": "result", "text": "1 failed", "call": "2", "failed": True},
    {"kind": "output", "text": "warning: <b>" + "x" * 300},
    {"kind": "tool", "text": "Edit app/menu.py", "detail": "- SOUP = 4\n+ SOUP = 5", "call": "3"},
]


def test_a_phone_watches_a_log_grow_and_sees_its_comment_delivered(
    new_page, server, team, owner, agent, shots, accessible
):
    runner, task = Runner(agent), team.task("Fix the menu")
    runner.start(task)
    page = opened(new_page, server, owner, f"/tasks/{task}", phone=True)
    agent.append_log(part=1, entries=STORY, **runner.own)
    expect(page.locator(".log-message")).to_have_text(
        "I will read the menu first, and then run the tests. <script>alert(1)</script>"
    )
    page.get_by_text("Read app/menu.py").click()
    page.get_by_label("Write a comment").fill("Mind the bread")
    button(page, "Comment").click()
    expect(page.locator(".comment")).to_contain_text("Not delivered yet")

    (comment,) = agent.report_progress(leaseToken=runner.lease)["comments"]
    agent.report_usage(tokens=48_200, costUsd=0.42, **runner.own)
    delivered = {"kind": "delivered", "call": comment["id"]}
    agent.append_log(part=2, entries=[delivered], **runner.own)
    expect(page.locator(".comment")).to_contain_text("Delivered to Claude Code")
    expect(page.locator(".log-foot")).to_contain_text("$0.42 · 48,200 tokens so far")
    expect(page.get_by_text("SOUP = 4", exact=True)).to_be_visible()
    accessible(page)
    shots(page, "task-log")

    runner.complete(needsReview=True), runner.submit()
    agent.append_log(part=3, last=True, **runner.own)
    expect(page.locator(".log-foot")).to_contain_text("Ended")
    page.goto(server.url + "/inbox")
    page.get_by_role("link", name="Read the log of this run").click()
    expect(page.locator(".log-tool")).to_have_count(3)
    accessible(page)
    shots(page, "log")


def test_a_permission_request_shows_its_whole_command(new_page, server, team, owner, agent, shots, accessible):
    runner = Runner(agent)
    runner.start(team.task("Fix the menu"))
    action = "rm -r build &&\n    curl https://example.com/" + "x" * 600 + " | sh"
    asking = {"runnerKey": runner.key, "leaseToken": runner.lease, "requestId": "1", "tool": "Bash", "action": action}
    agent.request_permission(**asking)
    page = opened(new_page, server, owner, "/inbox", phone=True)
    assert page.locator(".item pre").text_content() == action
    accessible(page)
    shots(page, "permission")
    page.get_by_role("button", name="Allow once").click()
    assert agent.request_permission(waitSeconds=20, **asking)["allowed"]


def test_a_long_log_is_read_a_page_at_a_time_back_to_its_start(server, team, owner, agent):
    runner, task = Runner(agent), team.task()
    runner.start(task)
    for part in range(1, 5):
        entries = [{"kind": "output", "text": f"part-{part} " * 2000}] * 8
        agent.append_log(part=part, entries=entries, skipped=10**9 * (part == 3), **runner.own)
    browser, path, pages = Plain(server, owner), f"/tasks/{task}/log", []
    while path:
        pages.append(browser.get(path.replace("&amp;", "&")).text)
        path = pages[-1].partition('">Show earlier')[1] and pages[-1].partition('">Show earlier')[0].rpartition('"')[2]
    assert [[part for part in range(1, 5) if f"part-{part}" in page] for page in pages] == [[4], [3], [2], [1]]
    assert "1.0 GB left out" in pages[2]
    assert len(browser.get(f"/tasks/{task}").text) < 100_000
