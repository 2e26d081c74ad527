"""What pages make of odd but honest input, and say about it."""

from app.accounts import links
from tests.accounts.visiting import PASSWORD, Visitor, give_password, path_of
from tests.http.pages.inbox_items import ask, hand_in


def test_a_space_beside_a_tapped_option_is_no_note(team, owner, agent):
    lease, question = ask(team, agent)
    assert Visitor(owner).post(f"/inbox/{question}", option="No", text=" ").status_code == 303
    assert agent.report_progress(leaseToken=lease)["answers"][0]["answer"] == "No"


def test_a_blank_name_is_asked_for(owner):
    assert "Fill in the name." in Visitor(owner).post("/settings/account/name", name=" ").text


def test_quiet_hours_that_are_typed_are_kept_without_their_tick(owner):
    visitor = Visitor(owner)
    visitor.post("/settings/notifications", quietFrom="22:00", quietUntil="07:00")
    assert "quietFrom" not in owner.get_notifications()
    for expected in ("23:00", None):
        visitor.post("/settings/notifications", quietFrom="23:00", quietUntil="07:00")
        assert owner.get_notifications().get("quietFrom") == expected


def test_webhooks_on_one_host_are_told_apart_without_showing_their_addresses(owner):
    for name in ("alerts", "review"):
        owner.create_webhook(url=f"https://example.com/password/{name}")
    page = Visitor(owner).get("/settings/webhooks").text
    assert ("…alerts" in page, "…review" in page, "/password/" in page) == (True, True, False)


def test_a_commands_output_is_not_read_as_markdown(team, owner, agent):
    hand_in(team, agent, outcome="Wrote __init__.py", unknowns=["The command handed in no receipt: this is its end."])
    assert "Wrote __init__.py" in Visitor(owner).get("/inbox").text


def test_an_inbox_that_is_full_by_minutes_says_so(team, owner, agent):
    task = team.task(needsReview=True, reviewMinutes=600)
    agent.complete_task(leaseToken=agent.start_task(id=task)["leaseToken"], outcome="Done.")
    assert "600 min of review waits" in Visitor(owner).get("/inbox").text


def test_a_reset_lifts_the_lock_on_wrong_passwords(owner):
    visitor = Visitor()
    statuses = [visitor.sign_in(give_password(owner).email, "a wrong password").status_code for _ in range(11)]
    assert statuses[-1] == 429
    Visitor().post(path_of(links.reset_link(owner.person_id)), password=PASSWORD)
    assert visitor.sign_in(owner.email).status_code == 303


def test_the_reset_command_names_the_data_folder_only_at_the_servers_computer(services, monkeypatch):
    monkeypatch.setenv("DIBS_DATA", "/srv/my board")
    visitor = Visitor()
    assert "--data DATA_FOLDER" in visitor.get("/forgot").text
    assert "--data &#39;/srv/my board&#39;" in visitor.get("/forgot", environ_base={"REMOTE_ADDR": "127.0.0.1"}).text
