import secrets

import pytest
from click.testing import CliRunner

from app.admin.commands import admin
from tests.accounts.visiting import PASSWORD, Visitor, new_email, path_of, rest


@pytest.fixture
def run(services):
    def run(*arguments, ok=True):
        result = CliRunner().invoke(admin, arguments, catch_exceptions=False)
        assert (result.exit_code == 0) is ok, result.output
        return (result.stdout if ok else result.stderr).strip()

    return run


@pytest.fixture
def workspace():
    return f"Shop {secrets.token_hex(4)}"


def test_the_first_person_owns_a_new_workspace_and_the_link_signs_them_in(run, workspace):
    first, second, visitor = new_email(), new_email(), Visitor()
    visitor.post(path_of(run("add-person", first, "--workspace", workspace)))
    run("add-person", second, "--workspace", workspace.upper())
    run("add-person", second.upper(), "--workspace", workspace)
    assert second in visitor.get("/settings/people").text
    listed = [line.split("\t")[2:] for line in run("people").splitlines() if workspace in line]
    assert sorted(listed) == sorted([[first, "owner"], [second, "member"]])
    run("add-person", second, "--workspace", workspace, "--role", "owner")
    assert f"{second}\towner" in run("people")


def test_token_prints_only_the_token(run, owner):
    token = run("token", "CI", "--person", owner.email, "--scope", "write", "--may-relay")
    me = rest("GET", "/me", token).json
    assert (me["name"], me["scope"], me["mayRelay"], me["person"]) == ("CI", "write", True, "Owner")


def test_a_token_is_never_made_in_a_guessed_workspace(run, team, owner, workspace):
    run("add-person", owner.email, "--workspace", workspace)
    command = ("token", "CI", "--person", owner.email, "--scope", "read")
    assert workspace in run(*command, ok=False)
    assert rest("GET", "/me", run(*command, "--workspace", f"#{team.id}")).json["workspace"] == "Workshop"


def test_a_lost_password_is_recovered_with_no_mail_server(run, owner):
    assert Visitor().post(path_of(run("reset-password", owner.email)), password=PASSWORD).status_code == 303
    assert Visitor().sign_in(owner.email).status_code == 303


def test_claiming_an_address_does_not_win_what_is_meant_for_its_owner(run, team, workspace):
    squatter, email = Visitor(team.person(role="viewer")), new_email()
    squatter.post("/settings/account/email", email=email)
    assert "with no proof" in run("add-person", email, "--workspace", workspace, ok=False)
    Visitor().post(path_of(run("reset-password", email)), password=PASSWORD)
    run("add-person", email, "--workspace", workspace)
    assert not squatter.signed_in


def test_a_mistake_is_one_sentence_and_makes_nothing(run, team, workspace):
    assert "email: give one address" in run("add-person", "nobody", "--workspace", workspace, ok=False)
    assert not team.rows("SELECT 1 FROM workspaces WHERE name = %(name)s", name=workspace)
    assert "Nobody has the address" in run("reset-password", new_email(), ok=False)


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("token CI --person {} --scope person", "can approve work as you in Workshop"),
        ("token CI --person {} --scope write --may-relay", "can answer questions as you"),
        ("add-person {} --workspace #{}", "signs in as you"),
        ("reset-password {}", "changes your password"),
        ("token CI --person {} --scope full", None),
    ],
)
def test_a_person_is_told_when_a_command_can_act_as_them(run, team, owner, command, told):
    run(*command.format(owner.email, team.id).split())
    page = Visitor(owner).get("/board").text
    mails = team.rows("SELECT payload FROM outbox WHERE kind = 'mail' AND payload->>'to' = %(to)s", to=owner.email)
    if told:
        assert told in page and told in mails[0].payload["text"]
    else:
        assert "account-alerts" not in page and not mails
    assert "account-alerts" not in Visitor(team.person()).get("/board").text


def test_whoever_uses_the_link_cannot_dismiss_the_alert_for_its_person(run, team, owner):
    laptop, intruder = Visitor(owner), Visitor()
    intruder.post(path_of(run("add-person", owner.email, "--workspace", f"#{team.id}")))
    intruder.post("/settings/account/alerts/dismiss", upTo=10**18)
    assert ["account-alerts" in each.get("/inbox").text for each in (intruder, laptop)] == [False, True]
    run("reset-password", owner.email)
    assert "changes your password" in intruder.get("/inbox").text


def test_a_reset_in_a_folder_without_data_makes_no_database(run, tmp_path, monkeypatch):
    monkeypatch.delenv("DATABASE_URL")
    assert "name its folder with --data" in run("reset-password", new_email(), "--data", str(tmp_path), ok=False)
    assert list(tmp_path.iterdir()) == []
