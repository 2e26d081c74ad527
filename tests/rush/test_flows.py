"""The main flows, in a rush. Each is checked in the database."""

from app.accounts import devices, invitations, pairing
from app.accounts.people import find_person
from app.change import change
from tests.accounts.visiting import PASSWORD, new_email, path_of, works
from tests.http.pages.inbox_items import STEP, ask, hand_in


def column(team, name, table, order="created_at"):
    rows = team.rows(f"SELECT {name} AS value FROM {table} WHERE workspace_id = %(ws)s ORDER BY {order}")
    return [row.value for row in rows]


def test_answering_settles_one_item_though_its_reply_is_lost(rush, team, owner, agent, rival):
    ask(team, agent)
    ask(team, rival, "Which currency?")
    rush.open("/inbox", owner)
    rush.type("Log them.", into=".item:not([hidden]) textarea")
    rush.link.losses.append("reply")
    rush.press("Yes, always", ".option")
    rush.sees("Which currency?", ".item")
    rush.rest()
    assert column(team, "answer", "items", "seq") == ["Yes, always\n\nLog them.", None]


def test_typing_on_after_a_colleague_answers_settles_nothing(rush, team, owner, agent, rival):
    _, question = ask(team, agent)
    hand_in(team, rival, nextStep=STEP)
    rush.open("/inbox", owner)
    rush.type("I think EU, but let us ", into=".item:not([hidden]) textarea")
    rush.colleague.resolve_item(itemId=question, answer="US")
    rush.sees("Answered by Colleague")
    rush.type("just ask legal first")
    assert rush.value(".item-unsent textarea") == "I think EU, but let us just ask legal first"
    rush.press("Add as a comment")
    rush.sees(STEP)
    rush.rest()
    assert column(team, "verdict", "items", "seq") == ["answer", None]
    assert column(team, "body", "comments") == ["I think EU, but let us just ask legal first"]


def test_reviewing_settles_only_what_was_seen(rush, team, owner, agent):
    tasks = [hand_in(team, agent, title) for title in ("First", "Second", "Third")]
    rush.open("/inbox", owner)
    rush.press("Accept")
    rush.sees("Second", ".item")
    rush.press("Rework")
    rush.type("Add a test.")
    rush.hold("Control", "Enter")
    rush.sees("Third", ".item")
    rush.rest()
    assert [team.state(task) for task in tasks] == ["done", "todo", "review"]
    assert column(team, "answer", "items", "seq") == [None, "Add a test.", None]


def test_tasks_typed_one_after_another_are_each_added_whole(rush, team, owner):
    rush.open(f"/tasks/{team.task('Parent')}", owner)
    rush.link.losses += ["request", "reply"]
    rush.type("Write it\nTest it\nUpdate the docs\nAnd th", into="#subtask-title")
    rush.sees("Update the docs", "#subtasks")
    rush.rest()
    assert rush.value("#subtask-title") == "And th"
    rush.press("New task")
    rush.type("Ship it")
    rush.press("Add task")
    rush.sees("Added T-5")
    rush.rest()
    assert column(team, "title", "tasks", "number") == ["Parent", "Write it", "Test it", "Update the docs", "Ship it"]


def test_changes_made_during_a_save_are_saved_after_it(rush, team, owner, agent, rival):
    task = team.task("Plan", columnId="Backlog")
    rush.open(f"/tasks/{task}", owner)
    rush.type("acodex")
    rush.press("Edit", "#words-editor > summary")
    rush.type("One", into="#field-description")
    rush.hold("Control", "Enter")
    rush.type(", two")
    rush.colleague.update_task(id=task, priority="high")
    rush.rest()
    rush.hold("Control", "Enter")
    rush.sees("One, two", ".task-description")
    rush.rest()
    (saved,) = team.rows("SELECT * FROM tasks WHERE workspace_id = %(ws)s")
    assert (saved.assignee_id, saved.description, saved.priority) == (rival.id, "One, two", "high")


def test_a_conflict_stays_until_one_text_is_chosen(rush, team, owner):
    task = team.task("Plan")
    rush.open(f"/tasks/{task}", owner)
    rush.press("Edit", "#words-editor > summary")
    rush.type("Mine", into="#field-description")
    rush.colleague.update_task(id=task, description="Theirs")
    for reloads in (False, True):
        if reloads:
            rush.reload()
            rush.sees("Theirs", ".conflict")
            rush.click("#field-description")
        rush.hold("Control", "Enter")
        rush.rest()
        rush.sees("Theirs", ".conflict")
    assert column(team, "description", "tasks") == ["Theirs"]
    rush.press("Replace it with mine")
    rush.sees("Mine", ".task-description")
    assert column(team, "description", "tasks") == ["Mine"]


def test_joining_signs_in_though_its_reply_is_lost(rush, team, owner):
    with change(owner.caller) as c:
        link = invitations.invite(c, invitations.Invite()).link
    rush.open(path_of(link))
    email = new_email()
    rush.type("Newcomer", into="#field-name")
    rush.type(email, into="#field-email")
    rush.type(PASSWORD, into="#field-password")
    rush.link.losses.append("reply")
    rush.press("Create account and join")
    rush.sees("Newcomer", "#account-menu")
    rush.rest()
    assert len(devices.devices_of(find_person(email).id)) == 1


def test_pairing_signs_in_though_its_reply_is_lost(rush, owner):
    code = pairing.new_code(devices.visit_of(owner.secret))
    rush.open(f"/pair?code={code}")
    rush.link.losses.append("reply")
    rush.press("Sign in")
    rush.sees("Owner", "#account-menu")
    rush.rest()
    assert len(devices.devices_of(owner.person_id)) == 2


def test_a_token_is_made_once_and_shown_though_its_reply_is_lost(rush, team, owner):
    rush.open("/settings/connections", owner)
    rush.press("token", "[commandfor=new-token]")
    rush.type("Script")
    rush.link.losses.append("reply")
    rush.press("Make token")
    rush.sees("dibs_", "#token")
    rush.rest()
    token = rush.browser.wait_for("() => document.getElementById('token').textContent")
    assert works(token)
    assert column(team, "name", "actors").count("Script") == 1
    assert not team.rows("SELECT FROM form_replies WHERE position(%(token)s IN encrypted) > 0", token=token.encode())
