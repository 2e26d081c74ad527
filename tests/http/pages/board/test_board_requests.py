"""What the server makes of the board's addresses and forms."""

import gzip
import json
import posixpath
import re

import pytest
import requests

from app.http.pages.assets import files
from tests.http.pages.pages import Plain
from tests.team import Team
from tests.transfer.moving import imported

PAGES = ["/board", "/list", "/archive", "/trash", "/sprints", "/search?q=x", "/tasks/T-1"]
FORMS = ["edit", "tick", "checks", "checks/0/remove", "move", "comments", "stop", "approve-step", "trash"]


@pytest.fixture
def browser(server, owner):
    return Plain(server, owner)


def card(browser, task):
    html = re.search(rf'<li id="{task}".*?</li>', browser.get("/board").text, re.DOTALL)[0]
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def test_pages_need_a_sign_in_and_forms_need_their_token(team, server, browser):
    team.task()
    for path in [*PAGES, "/live", "/live/poll", "/search/suggest"]:
        assert requests.get(server.url + path, allow_redirects=False).headers["Location"].startswith("/sign-in"), path
    assert browser.post("/tasks/T-1/trash", {"csrf_token": ""}).status_code == 400
    assert "trashedAt" not in team.owner.fetch(id="T-1")


def test_a_viewer_sees_everything_and_changes_nothing(team, owner, server, browser):
    task = team.task("Visible", description="- [ ] box")
    sprint = owner.create_sprint(name="One")["sprint"]["id"]
    viewer = Plain(server, team.person(role="viewer"))
    for path in PAGES:
        main = viewer.get(path).text.partition("<main")[2].partition("</main>")[0]
        assert not re.search(r'Save|name="id"|name="title"|name="body"|card-move|Delete|name="tick"', main), path
    before = team.history(task)
    fields = {"id": task, "title": "x", "columnId": "done", "body": "x", "add": task, "name": "x"}
    paths = [f"/tasks/{task}/{form}" for form in FORMS] + ["/tasks", "/list/edit", "/list/trash", "/sprints"]
    for path in [*paths, f"/sprints/{sprint}/tasks", f"/sprints/{sprint}/delete"]:
        assert viewer.post(path, fields).status_code in (403, 409), path
    assert team.history(task) == before


def test_nothing_of_another_workspace_shows(team, owner, server):
    project = owner.create_project(name="Secret project")["project"]["id"]
    sprint = owner.create_sprint(name="Secret sprint")["sprint"]["id"]
    team.task("Secret task", projectId=project, labels=["Secret"])
    outsider = Plain(server, Team().owner)
    for path in [*PAGES, f"/board?project={project}", f"/sprints?show={sprint}", "/search/suggest?q=secret"]:
        assert "Secret" not in outsider.get(path).text, path


def test_what_people_and_agents_write_stays_text(team, owner, browser):
    bait = '"><i id=bait>'
    agent = team.agent(bait)
    owner.create_project(name=bait)
    owner.create_sprint(name=bait, goal=bait)
    fields = dict.fromkeys(("description", "outcome", "projectId", "sprintId"), bait)
    task = team.task(bait, labels=[bait], resources=[bait], **fields)
    lease = agent.start_task(id=task)["leaseToken"]
    agent.report_progress(leaseToken=lease, note=bait, branch=bait)
    agent.add_comment(id=task, body=bait)
    agent.complete_task(leaseToken=lease, outcome=bait, artifacts=[bait], notDone=[bait], nextStep=bait)
    for path in [*PAGES, "/search?q=bait", f"/board?q={bait}", f"/board?project={bait}x", f"/list?label={bait}"]:
        assert "<i id=bait>" not in browser.get(path).text, path


def test_odd_addresses_and_empty_forms_are_refused_not_crashed_on(team, browser):
    team.task()
    names = ["q", "rows", "page", "sort", "project", "label", "state", "column", "actor", "show", "cursor"]
    for path in PAGES:
        for value in ("\x00", "9" * 30, "-1"):
            for asked in (names[:4], names):
                assert browser.get(path, params=dict.fromkeys(asked, value)).status_code < 500, (path, value)
    for path in [f"/tasks/{task}/{form}" for form in FORMS for task in ("T-1", "T-9", "x")] + ["/list/edit", "/tasks"]:
        assert browser.post(path).status_code < 500, path
    assert browser.get("/tasks/nonsense").status_code == browser.get("/nowhere").status_code == 404


def test_a_form_never_returns_to_another_site(team, browser):
    for referrer in ("https://example.com//example.org/x", "https://example.com/\\example.org"):
        sent = browser.post("/tasks", {"title": "x"}, headers={"Referer": referrer}, allow_redirects=False)
        assert sent.headers["Location"].startswith("/example.org")


def test_saving_an_untouched_editor_changes_nothing_and_an_emptied_field_is_cleared(team, owner, browser):
    task = team.task(description="a\nb", dueAt="2030-01-31T17:00:30Z", labels=["x", "y"], estimateMinutes=5)
    page = browser.get(f"/tasks/{task}").text
    browser.edit(task, page, description="a\r\nb", dueAt="2030-01-31T17:00", labels="x, y")
    assert team.history(task) == ["created"]
    browser.edit(task, page, labels=" ", estimateMinutes="", resources="src/\r\n\r\ndb:test")
    fetched = owner.fetch(id=task)
    assert not fetched.keys() & {"labels", "estimateMinutes"}
    assert fetched["resources"] == ["src/", "db:test"]


def test_the_trash_deletes_for_good_only_what_is_in_it(team, owner, browser):
    kept, *trashed = (team.task() for _ in range(3))
    browser.post("/list/trash", {"id": trashed})
    assert "Deleted 1 task for good" in browser.post("/list/purge", {"id": [kept, trashed[0]]}).text
    assert "Deleted 1 task for good" in browser.post("/trash").text
    assert [row.number for row in team.rows("SELECT number FROM tasks WHERE workspace_id = %(ws)s")] == [1]


def test_a_stale_page_cannot_tick_a_rewritten_list(team, owner, browser):
    task = team.task(description="- [ ] safe")
    seen = browser.field(browser.get(f"/tasks/{task}").text, "seen")
    owner.update_task(id=task, description="- [ ] other\n- [ ] safe")
    assert browser.post(f"/tasks/{task}/tick", {"seen": seen, "tick": 0}).status_code == 409
    assert "[x]" not in owner.fetch(id=task)["description"]


def test_cards_say_why_they_stand_still(team, owner, agent, browser, server, clock):
    held = team.task(resources=["src/"])
    wants = team.task(resources=["src/billing/"])
    gone = team.task()
    after = team.task(dependsOn=[gone])
    checked = team.task(verification=[{"type": "string_check", "contains": "x"}])
    owner.trash_task(id=gone)
    lease = agent.start_task(id=held, ttlSeconds=7200)["leaseToken"]
    agent.complete_task(leaseToken=agent.start_task(id=checked)["leaseToken"], outcome="x")
    assert "Blocked by T-1, which holds src/" in card(browser, wants)
    assert "Blocked by T-3 (in the trash)" in card(browser, after)
    assert "Verifying" in card(browser, checked)
    assert "Failed" not in browser.get(f"/tasks/{checked}").text

    clock.advance(minutes=31)
    assert "Seen 31 min ago" in card(browser, held)
    requests.post(f"{server.url}/api/v1/lease/renew", headers={"Authorization": f"Bearer {lease}"}).raise_for_status()
    assert "Claude Code Quiet" in card(browser, held)
    clock.advance(hours=3)
    assert "Claude Code" not in card(browser, held)
    assert "Interrupted Its lease ran out." in card(browser, held)


def test_the_board_says_when_a_full_inbox_holds_work_up(team, owner, agent, browser):
    owner.update_workspace(capItems=1)
    assert "Inbox full" not in browser.get("/board").text
    agent.request_input(leaseToken=agent.start_task(id=team.task())["leaseToken"], question="Which?")
    assert "Inbox full" in browser.get("/board").text


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"dependsOn": "soon"}, "Dependencies: give a task id such as T-42."),
        ({"labels": "x" * 90}, "Labels: it should have at most 80 characters."),
        ({"title": " "}, "The title cannot be empty."),
    ],
)
def test_a_refused_field_is_named_in_a_persons_words(team, browser, fields, said):
    path = f"/tasks/{team.task()}"
    (name,) = fields
    form = browser.form(path, f"{path}/edit", f"was.{name}") | fields
    refusal = browser.post(f"{path}/edit", form, headers={"X-Dibs-Page": path}).json()
    assert (refusal["field"], refusal["message"]) == (name, said)


def test_a_due_date_is_late_by_the_workspaces_calendar(team, owner, browser, clock):
    owner.update_workspace(timeZone="Pacific/Auckland")
    clock.advance(hours=(12 - clock.now.hour) % 24)  # Noon in UTC, and already tomorrow there.
    day = clock.now.date()
    assert f"Was due {day.day} {day:%b}" in card(browser, team.task(dueAt=str(day)))
    owner.update_workspace(timeZone="Asia/Kolkata")
    assert "Was due" not in card(browser, "T-1")
    assert ", 22:30" in card(browser, team.task(dueAt=f"{day}T17:00:00Z"))


def test_the_stream_tells_of_changes_and_ends_with_the_membership(team, owner, server):
    member = team.person()
    with Plain(server, member).get("/live", stream=True) as stream:
        news = (json.loads(line[6:]) for line in stream.iter_lines(chunk_size=None) if line.startswith(b"data"))
        first = next(news)["cursor"]
        team.task()
        assert next(each["cursor"] for each in news if each["cursor"] > first) == first + 1
        owner.remove_person(id=member.member_id)
        assert all(each["cursor"] == first + 1 for each in news)


def with_imports(names):
    found = set(names)
    for name in names:
        paths = re.findall(r'^import (?:.* from )?"(.+)";', files()[name].decode(), re.MULTILINE)
        found |= with_imports([posixpath.normpath(f"{name}/../{path}") for path in paths])
    return found


def test_assets_are_compressed_cached_for_good_and_within_budget(browser):
    address = re.search(r'src="(/assets/\w+/js/app.js)"', browser.get("/board").text)[1]
    headers = browser.get(address).headers
    assert (headers["Content-Encoding"], "immutable" in headers["Cache-Control"]) == ("gzip", True)
    assert "Cookie" not in headers["Vary"]
    assert browser.get("/assets/older/js/app.js").headers["Cache-Control"] == "no-store"
    sizes = {name: len(gzip.compress(data)) for name, data in files().items() if name.endswith((".js", ".css"))}
    # Nothing that only a diff, a log or the board needs is loaded by every page.
    for path, budget in (("/digest", 45_000), ("/board", 100_000)):
        named = re.findall(r'"/assets/\w+/([^"]+\.(?:js|css))"', browser.get(path).text)
        assert sum(sizes[name] for name in with_imports(named)) < budget


def test_an_imported_card_shows_its_old_status_only_if_that_is_news(owner, browser):
    imported(owner, "Title,Status\nFirst,In Progress\nSecond,Done\n")
    assert "Was In Progress" in card(browser, "T-1")
    assert "Was" not in card(browser, "T-2")
