import pytest
import requests

from app.accounts import usage
from app.http.pages.edits import fingerprint
from tests.accounts.visiting import Visitor, events, rest, shown, site, works
from tests.steps import at_once, review, start
from tests.worker import eventually


def listed(team, client):
    return next(each for each in team.owner.list_connections()["connections"] if each["id"] == client.id)


def make_token(person, **fields):
    return Visitor(person).post("/settings/connections/tokens", **({"name": "CI", "scope": "write"} | fields))


def test_a_token_is_shown_once_stored_hashed_and_expires(team, owner, clock):
    reply = make_token(owner, days="7", mayRelay="on")
    token = shown(reply, "token")
    assert (token.startswith("dibs_"), reply.headers["Cache-Control"]) == (True, "no-store")
    me = rest("GET", "/me", token).json
    assert (me["name"], me["scope"], me["mayRelay"]) == ("CI", "write", True)
    assert token not in Visitor(owner).get(f"/settings/connections/{me['id']}").text
    assert token[5:] not in str(team.rows("SELECT * FROM tokens, events WHERE events.workspace_id = %(ws)s LIMIT 50"))
    clock.advance(days=7, seconds=1)
    assert not works(token)
    assert "Expired" in Visitor(owner).get("/settings/connections").text


def test_a_viewer_makes_and_revokes_only_read_tokens(team):
    viewer = team.person(role="viewer")
    assert [make_token(viewer, scope=scope).status_code for scope in ("write", "full", "person")] == [403] * 3
    token = shown(make_token(viewer, scope="read"), "token")
    Visitor(viewer).post(f"/settings/connections/{rest('GET', '/me', token).json['id']}/disconnect")
    assert not works(token)


def test_disconnecting_holds_on_every_replica_ends_its_runs_and_touches_no_other(team, owner, agent, rival, server):
    def statuses(client):
        return set(
            at_once(lambda _: requests.get(f"{server.url}/api/v1/me", headers=client.headers).status_code, "x" * 8)
        )

    held, assigned, other = team.task(), team.task(assignee=agent.name), team.task()
    lease = start(agent, held)
    start(rival, other)
    assert statuses(agent) == {200}
    assert listed(team, agent)["holding"] == [{"id": held, "title": "A task"}]
    owner.disconnect(id=agent.id)
    assert (statuses(agent), statuses(rival)) == ({401}, {200})
    assert (team.state(held), team.state(other), team.history(held)[-1]) == ("todo", "doing", "force_released")
    assert rest("POST", "/lease/renew", lease).json["reason"] == "forced"
    assert rival.start_task(id=assigned)["task"]["id"] == assigned
    assert "disconnected" in events(team)


def test_a_step_offered_to_a_disconnected_agent_goes_to_the_next(team, owner, agent, rival):
    task, item = review(team, agent, nextStep="Deploy it.")
    owner.resolve_item(itemId=item, verdict="accept")
    assert rival.refused.start_task()["code"] == "nothing_ready"
    owner.disconnect(id=agent.id)
    assert rival.start_task()["task"]["id"] == task


def test_narrowing_applies_at_once_and_only_read_ends_runs(team, owner, agent):
    task = team.task()
    start(agent, task)
    owner.update_connection(id=agent.id, scope="write", name="Builder")
    assert (agent.refused.archive_done_tasks()["code"], team.state(task)) == ("forbidden", "doing")
    assert agent.whoami()["name"] == "Builder"
    owner.update_connection(id=agent.id, scope="read")
    assert team.state(task) == "todo"
    for wider in ("write", "person"):
        assert owner.refused.update_connection(id=agent.id, scope=wider)["field"] == "scope"


def test_members_manage_only_their_own_and_nobody_lets_an_agent_speak_for_another(team, owner, agent):
    member = team.person()
    theirs = team.agent(of=member)
    assert member.refused.disconnect(id=agent.id)["code"] == "forbidden"
    assert member.refused.update_connection(id=agent.id, name="Mine")["code"] == "forbidden"
    assert owner.refused.update_connection(id=theirs.id, mayRelay=True)["code"] == "forbidden"
    assert owner.refused.disconnect(id=member.member_id)["code"] == "not_found"
    Visitor(member).post(f"/settings/connections/{theirs.id}", mayRelay="on", **{"was.mayRelay": fingerprint(False)})
    assert theirs.whoami()["mayRelay"]
    Visitor(owner).post(f"/settings/connections/{theirs.id}", **{"was.mayRelay": fingerprint(True)})
    assert not theirs.whoami()["mayRelay"]


def test_calls_are_counted_across_processes_and_by_month(team, agent, server, clock):
    assert "lastCallAt" not in listed(team, agent)
    at_once(lambda _: requests.get(f"{server.url}/api/v1/me", headers=agent.headers), range(7))
    eventually(lambda: listed(team, agent)["callsThisMonth"] == 7)
    clock.advance(days=32)
    assert (listed(team, agent)["callsThisMonth"], "lastCallAt" in listed(team, agent)) == (0, True)
    works(agent.token)
    usage.flush()
    eventually(lambda: listed(team, agent)["callsThisMonth"] == 1)


def test_a_flood_is_limited_for_that_connection_alone_until_the_minute_ends(agent, rival, configure, clock):
    configure(rate_limit=5)
    assert sorted(at_once(lambda _: rest("GET", "/me", agent.token).status_code, range(8))) == [200] * 5 + [429] * 3
    refused = rest("GET", "/me", agent.token)
    assert (refused.json["code"], refused.headers["Retry-After"]) == (
        "rate_limited",
        str(refused.json["retryAfterSeconds"]),
    )
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "get_my_work"}}
    result = site().test_client().post("/api/mcp", json=call, headers=agent.headers).json["result"]
    assert (result["isError"], "rate_limited" in result["content"][0]["text"]) == (True, True)
    assert works(rival.token)
    clock.advance(seconds=61)
    assert works(agent.token)


def test_processes_share_one_limit(agent, configure):
    configure(rate_limit=300)
    for _ in range(100):
        for _ in range(3):
            usage.admit(agent.caller)
        usage._allowance.clear()  # As if the next call came to another process.
    assert rest("GET", "/me", agent.token).status_code == 429


@pytest.mark.parametrize("limit", [0, 12_000])
def test_counting_and_limiting_add_no_statement_to_an_ordinary_call(agent, configure, monkeypatch, limit):
    configure(rate_limit=limit)
    usage.admit(agent.caller)
    asked = []
    monkeypatch.setattr(usage, "database", lambda: asked.append(1))
    monkeypatch.setattr(usage, "flush", lambda: None)
    for _ in range(119):
        usage.admit(agent.caller)
    assert not asked


def test_history_tells_of_every_task_that_a_disconnection_unassigns(team, owner, agent):
    finished, planned = team.task(), team.task(assignee=agent.name)
    agent.complete_task(leaseToken=agent.start_task(id=finished)["leaseToken"], outcome="Done.")
    owner.disconnect(id=agent.id)
    for task in (finished, planned):
        last = owner.get_task_history(id=task)["events"][-1]
        assert (last["type"], last["name"], "assignee" in owner.fetch(id=task)) == ("unassigned", agent.name, False)
