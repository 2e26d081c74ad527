import pytest
import requests

from app.change import change
from app.dispatch import OPERATIONS
from tests.steps import ask, start


@pytest.fixture
def rest(server, agent):
    def rest(method, path, *, headers=agent.headers, **options):
        response = requests.request(method, f"{server.url}/api/v1{path}", headers=headers, **options)
        return response.status_code, response.json()

    return rest


def test_rest_returns_the_operations_own_reply(team, agent, rest):
    status, made = rest("POST", "/tasks", json={"title": "Ship", "labels": ["a", "b"], "columnId": "Todo"})
    assert (status, made["task"]["id"]) == (200, "T-1")
    assert rest("GET", "/tasks?labels=a&labels=b&limit=5") == (200, agent.list_tasks())
    assert rest("PATCH", "/tasks/t-1", json={"id": "T-1", "title": "Ship it"})[1]["task"]["title"] == "Ship it"
    assert rest("PATCH", "/tasks/T-1", json={"id": "T-2", "title": "Which?"})[1]["field"] == "id"
    assert rest("POST", "/runs")[0] == 200


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "code"),
    [
        ("POST", "/runs", b"", 409, "nothing_ready"),
        ("POST", "/tasks", b"{", 422, "invalid_input"),
        ("POST", "/tasks", b"[]", 422, "invalid_input"),
        ("GET", "/tasks?cursor=x", b"", 422, "invalid_input"),
        ("GET", "/tasks/%00", b"", 422, "invalid_input"),
        ("GET", "/tasks/T-9", b"", 404, "not_found"),
        ("GET", "/nowhere", b"", 404, "not_found"),
        ("PUT", "/tasks", b"", 405, "invalid_input"),
        ("GET", "/inbox", b"", 403, "forbidden"),
    ],
)
def test_refusals_have_their_status(rest, method, path, body, status, code):
    got, reply = rest(method, path, data=body)
    assert (got, reply["code"], reply["ok"]) == (status, code, False)
    assert reply["hint"]


@pytest.mark.parametrize(("path", "scope"), [("/tasks", "write"), ("/imports", "write"), ("/sprints/complete", "full")])
def test_too_narrow_a_scope_is_told_which_it_needs(team, server, path, scope):
    response = requests.post(f"{server.url}/api/v1{path}", headers=team.agent(scope="read").headers)
    assert (response.status_code, response.json()["requiredScope"]) == (403, scope)
    assert f'error="insufficient_scope", scope="{scope}"' in response.headers["WWW-Authenticate"]


def test_a_refusal_that_no_scope_would_lift_has_no_challenge(team, server):
    headers = team.person().headers
    response = requests.post(f"{server.url}/api/v1/people/{team.owner.member_id}/remove", headers=headers)
    assert (response.status_code, response.headers.get("WWW-Authenticate")) == (403, None)


def test_an_import_under_one_key_happens_once(team, agent, rest):
    keyed = agent.headers | {"Idempotency-Key": "k"}
    first = rest("POST", "/imports", data=b"Title\nPlan\n", headers=keyed)
    assert first[1]["created"] == 1
    assert rest("POST", "/imports?idempotencyKey=k", data=b"Title\nPlan\n") == first
    for path, file in [("/imports", b"Title\nOther\n"), ("/imports?dryRun=true", b"Title\nPlan\n")]:
        assert rest("POST", path, data=file, headers=keyed)[1]["field"] == "idempotencyKey"
    assert len(team.rows("SELECT FROM uploads WHERE workspace_id = %(ws)s")) == 1


def test_a_refused_import_is_tried_afresh_under_its_key(owner, rest):
    query = {"idempotencyKey": "k", "mapping": '{"Open": "Ready"}'}
    assert rest("POST", "/imports", params=query, data=b"Title,Status\nPlan,Open\n")[1]["field"] == "mapping"
    owner.create_column(name="Ready", kind="todo")
    assert rest("POST", "/imports", params=query, data=b"Title,Status\nPlan,Open\n")[1]["created"] == 1


def test_an_imports_report_keeps_to_the_reply_budget(agent, server):
    file = "Title,Status\n" + "".join(f"Task {n},{n} {'s' * 90}\n" for n in range(400))
    response = requests.post(f"{server.url}/api/v1/imports?dryRun=true", file, headers=agent.headers)
    assert (response.json()["created"], "cut" in response.json(), len(response.text) <= 20_000) == (400, True, True)


def test_an_idempotency_key_may_be_a_header(agent, rest):
    headers = agent.headers | {"Idempotency-Key": "k"}
    assert rest("POST", "/tasks", json={"title": "A"}, headers=headers) == rest(
        "POST", "/tasks", json={"title": "A"}, headers=headers
    )


def test_openapi_names_every_operation(rest):
    _, document = rest("GET", "/openapi.json", headers={})
    assert set(OPERATIONS) <= {each["operationId"] for path in document["paths"].values() for each in path.values()}


def test_a_hook_needs_only_the_lease_token(team, agent, owner, rest, clock):
    task = team.task()
    token = start(agent, task)
    lease = {"Authorization": f"Bearer {token}"}
    for _ in range(3):
        clock.advance(minutes=11)
        assert rest("POST", "/lease/renew", headers=lease)[1]["id"] == task
    assert agent.get_my_work()["holding"][0]["quiet"] is True
    assert rest("GET", "/tasks", headers=lease)[0] == rest("POST", "/lease/renew")[0] == 401
    assert rest("POST", "/lease/release", headers=lease, json={"note": "Closed."})[1]["state"] == "todo"
    assert owner.get_task_history(id=task)["events"][-1]["actor"] == agent.name
    assert rest("POST", "/lease/renew", headers=lease)[1]["reason"] == "released"


@pytest.mark.parametrize(("peek", "state"), [(True, "review"), (False, "done")])
def test_a_peek_does_not_collect_an_answer(team, agent, owner, rest, peek, state):
    token = start(agent, team.task())
    owner.resolve_item(itemId=ask(agent, token), answer="Yes.")
    _, renewed = rest("POST", "/lease/renew", headers={"Authorization": f"Bearer {token}"}, json={"peek": peek})
    assert renewed["answers"][0]["answer"] == "Yes."
    assert agent.complete_task(leaseToken=token, outcome="Done.")["state"] == state


def test_a_hooks_renewal_does_not_wait_for_the_workspace(team, agent, rest):
    token = start(agent, team.task())
    lease = {"Authorization": f"Bearer {token}"}
    with change(team.dibs):
        assert rest("POST", "/lease/renew", headers=lease)[1]["renewEverySeconds"] == 300
    ask(agent, token)
    assert rest("POST", "/lease/renew", headers=lease)[1]["openQuestions"] == 1
