"""Walks the catalogue and the URL maps, so whatever is added later is tried too."""

import json
import re
from urllib.parse import quote

import pytest

from app.core.actors import Scope
from app.core.settings import settings
from app.db.sql import database
from app.dispatch import OPERATIONS
from tests.accounts.visiting import Visitor, site
from tests.accounts.workshop import Workshop
from tests.endpoint import running_endpoint

# A new route needs a credential unless it is listed here.
PUBLIC_API = {"/api/v1/openapi.json"}
PUBLIC_PAGES = re.compile(
    r"/(sign-in|sign-out|forgot|(welcome|sign-in|reset|join)/<secret>|pair(/<\w+>)?|oauth/(register|token|revoke)"
    r"|\.well-known/.*|assets/.*|healthz|readyz|metrics|port-pass|sw\.js|manifest\.webmanifest|offline|favicon\.ico|robots\.txt"
    r"|unsubscribe/<token>|)"
)
WITHOUT_COOKIES = {"/oauth/register", "/oauth/token", "/oauth/revoke", "/unsubscribe/<token>"}
# These change only the person's own things, so a viewer may use them.
PERSONAL = re.compile(
    r"/(sign-out|workspaces|sw/(token|subscription)"
    r"|settings/(account|phone|notifications|people/leave|connections/tokens))(/.*)?"
)
ONLY_PEOPLE = {"list_inbox", "resolve_item", "force_release", "approve_step", "send_back"}


@pytest.fixture(scope="module")
def url(services):
    with running_endpoint() as endpoint, pytest.MonkeyPatch.context() as patch:
        patch.setattr(settings(), "outbound_allow", ["127.0.0.1"])
        yield endpoint.url


@pytest.fixture
def shop(url):
    return Workshop(url)


@pytest.fixture
def foreign(url):
    """Its task numbers are not in use in `shop`. Nothing that a test does may change it."""
    workshop = Workshop(url, first_task=700)
    before = workshop.contents()
    yield workshop
    assert workshop.contents() == before


def routes(app):
    return [
        (method, rule) for rule in app.url_map.iter_rules() for method in sorted(rule.methods - {"HEAD", "OPTIONS"})
    ]


def filled(rule, value="1"):
    def fill(match):
        if match[1] and match[1].startswith("any("):
            return re.search(r"\w[\w-]*", match[1][4:])[0]
        return re.sub(r"\D", "", value)[:9] or "1" if match[1] == "int:" else quote(value, safe="")

    return re.sub(r"<([^>]*:)?\w+>", fill, rule.rule)


def over_rest(operation, arguments, headers):
    rest = dict(arguments)
    path = re.sub(r"\{(\w+)}", lambda match: quote(str(rest.pop(match[1], "1")), safe=""), operation.path)
    sent = {"json": rest} if operation.writes else {"query_string": rest}
    return (
        site()
        .test_client(use_cookies=False)
        .open(f"/api/v1{path}", method=operation.method, headers=headers, **sent)
        .json
    )


def rpc(method, headers, **params):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return site().test_client(use_cookies=False).post("/api/mcp", json=message, headers=headers).json


def over_mcp(operation, arguments, headers):
    reply = rpc("tools/call", headers, name=operation.name, arguments=arguments)
    return json.loads(reply["result"]["content"][0]["text"]) if "result" in reply else reply


def doors(operation):
    return (over_rest, over_mcp) if operation.tool else (over_rest,)


def dead_credentials(shop):
    """Each was used while it worked, so that any cache has it."""
    revoked, expired, member = shop.agent(), shop.agent(), shop.person(role="owner")
    for client in (revoked, expired, member):
        assert over_rest(OPERATIONS["whoami"], {}, client.headers)["ok"]
    shop.owner.disconnect(id=revoked.id)
    shop.owner.remove_person(id=member.member_id)
    with database() as sql:
        sql.run("UPDATE tokens SET expires_at = dibs_now() WHERE actor_id = %(id)s", id=expired.id)
    cookie = "; ".join(f"{name}={value}" for name, value in shop.owner.cookies().items())
    return [{}, {"Authorization": "Bearer dibs_guess"}, {"Cookie": cookie}] + [
        client.headers for client in (revoked, expired, member)
    ]


def test_every_operation_refuses_a_missing_or_dead_credential(shop):
    credentials = [*dead_credentials(shop), {"Authorization": f"Bearer {shop.lease}"}]
    before = shop.contents()
    for operation in OPERATIONS.values():
        arguments = shop.arguments(operation)
        let_in = [
            (operation.name, door.__name__, headers)
            for door in doors(operation)
            for headers in credentials
            if door(operation, arguments, headers).get("code") != "unauthorized"
        ]
        assert not let_in
    assert shop.contents() == before


def other_api_routes():
    served = {re.sub(r"\{(\w+)}", r"<\1>", f"{each.method} /api/v1{each.path}") for each in OPERATIONS.values()}
    return [
        (method, rule)
        for method, rule in routes(site().extensions["api"])
        if f"{method} {rule.rule}" not in served and rule.rule not in PUBLIC_API
    ]


def test_every_other_api_route_refuses_a_missing_or_dead_credential(shop):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    http = site().test_client(use_cookies=False)
    let_in = [
        (method, rule.rule, headers)
        for headers in dead_credentials(shop)
        for method, rule in other_api_routes()
        if http.open(filled(rule), method=method, json=message, headers=headers).status_code != 401
    ]
    assert not let_in


def test_every_other_api_route_holds_scope_and_workspace(shop, foreign):
    readers = [shop.agent(scope="read"), shop.person(role="viewer")]
    http, before = site().test_client(), shop.contents()
    for method, rule in other_api_routes():
        for reader in readers if method != "GET" and not rule.rule.startswith("/api/mcp") else ():
            assert http.open(filled(rule), method=method, json={}, headers=reader.headers).status_code in (401, 403)
    assert shop.contents() == before
    for method, rule in other_api_routes():
        for value in foreign.ids() if rule.arguments else ["1"]:
            reply = http.open(filled(rule, value), method=method, json={}, headers=shop.owner.headers)
            assert (reply.status_code < 500, foreign.mark.encode() in reply.data) == (True, False), rule


@pytest.mark.parametrize(
    ("role", "granted", "reach"),
    [
        ("owner", "read", Scope.READ),
        ("owner", "write", Scope.WRITE),
        ("owner", "full", Scope.FULL),
        ("member", "person", Scope.PERSON),
        ("viewer", "full", Scope.READ),
        ("viewer", "person", Scope.READ),
    ],
)
def test_every_operation_holds_its_scope(shop, role, granted, reach):
    client = shop.agent(scope=granted, of=shop.person(role=role))
    listed = {tool["name"] for tool in rpc("tools/list", client.headers)["result"]["tools"]}
    assert listed == {name for name, operation in OPERATIONS.items() if operation.tool and operation.scope <= reach}
    before = shop.contents()
    for operation in OPERATIONS.values():
        for door in doors(operation) if operation.scope > reach else ():
            assert door(operation, shop.arguments(operation), client.headers).get("code") == "forbidden", operation.name
    for operation in OPERATIONS.values():
        if operation.scope <= reach and not operation.writes:
            assert over_rest(operation, shop.arguments(operation), client.headers).get("code") != "forbidden"
    assert shop.contents() == before
    for operation in OPERATIONS.values():
        if operation.scope <= reach and operation.writes:
            reply = over_rest(operation, shop.arguments(operation), client.headers)
            assert f"{operation.name} needs" not in reply.get("message", "") or reply["code"] != "forbidden"


def test_nothing_writes_under_read_and_only_people_give_verdicts():
    assert not [name for name, operation in OPERATIONS.items() if operation.writes and operation.scope is Scope.READ]
    assert all(OPERATIONS[name].scope >= Scope.PERSON for name in ONLY_PEOPLE)


def test_no_operation_reaches_into_another_workspace(shop, foreign):
    theirs = foreign.ids()
    for operation in OPERATIONS.values():
        fields = [field.alias for field in operation.args.model_fields.values()]
        references = [name for name in fields if re.search(r"^id$|Ids?$|^(leaseToken|dependsOn|assignee)$", name)]
        if not operation.writes:
            searching = {"query": foreign.mark} if "query" in fields else {}
            reply = shop.owner.attempt(operation.name, **(shop.arguments(operation) | searching))
            assert foreign.mark not in str(reply), operation.name
        for name in set(references) - {"executionId", "cloneId"}:  # A caller makes these up; they name no row.
            arguments = shop.arguments(operation)
            for value in theirs:
                reply = shop.owner.attempt(operation.name, **(arguments | {name: value}))
                assert foreign.mark not in str(reply), (operation.name, name, value)
                assert not (reply["ok"] and f"{{{name}}}" in operation.path), (operation.name, name, value)
    kept = str({table: rows for table, rows in shop.contents().items() if table != "events"})
    assert not [value for value in theirs if "_" in value and value in kept]


def test_every_page_needs_a_signed_in_member(shop):
    signed_out, removed = shop.person(role="owner"), shop.person(role="owner")
    visitors = {
        "nobody": Visitor(),
        "signed out": Visitor(signed_out),
        "removed": Visitor(removed),
        "bearer": Visitor(),
    }
    visitors["bearer"].http.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {shop.owner.token}"
    Visitor(signed_out).post("/sign-out")
    shop.owner.remove_person(id=removed.member_id)
    before, let_in = shop.contents(), []
    for who, visitor in visitors.items():
        form = {"csrf_token": visitor.csrf()}
        for method, rule in routes(site()):
            if not PUBLIC_PAGES.fullmatch(rule.rule) and not (who == "removed" and PERSONAL.fullmatch(rule.rule)):
                reply = visitor.http.open(filled(rule, shop.spare_task), method=method, data=form)
                to_sign_in = (reply.location or "").startswith(("/sign-in", "/workspaces"))
                if not (to_sign_in or 400 <= reply.status_code < 500) or shop.mark in reply.text:
                    let_in.append((who, method, rule.rule, reply.status_code))
    assert not let_in
    assert shop.contents() == before


def test_every_form_needs_its_csrf_token_and_every_page_has_the_policy(shop):
    visitor, anothers = Visitor(shop.owner), Visitor().csrf()
    visitor.csrf()
    before = shop.contents()
    for method, rule in routes(site()):
        for form in ({}, {"csrf_token": anothers}) if method != "GET" and rule.rule not in WITHOUT_COOKIES else ():
            assert visitor.http.open(filled(rule), method=method, data=form).status_code == 400, rule
        with visitor.get(filled(rule, shop.spare_task)) as reply:
            policy = reply.headers["Content-Security-Policy"]
            assert reply.status_code < 500, rule
        assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy, rule
    assert shop.contents() == before, "A GET changed something."


def pages(visitor, ids):
    """Every page that these ids lead to: (address, reply)."""
    for method, rule in routes(site()):
        if method == "GET" and not PUBLIC_PAGES.fullmatch(rule.rule):
            # A task's id is the only one that is a number, so task pages need no others.
            fitting = [value for value in ids if value.startswith("T-") == rule.rule.startswith("/tasks/")]
            for address in {filled(rule, value) for value in fitting}:
                with visitor.get(address) as reply:
                    if reply.mimetype != "text/event-stream":
                        yield address, reply


def owners_forms(workshop):
    found = [form for _, reply in pages(Visitor(workshop.owner), workshop.ids()) for form in workshop.forms(reply.text)]
    forms = {(action, tuple(sorted(fields))): (action, fields) for action, fields in found}.values()
    assert len(forms) > 20
    return [(action, fields) for action, fields in forms if not PERSONAL.fullmatch(action.partition("?")[0])]


def test_a_viewer_who_sends_an_owners_forms_changes_nothing(shop):
    forms, viewer = owners_forms(shop), Visitor(shop.person(role="viewer"))
    before, csrf = shop.contents(), viewer.csrf()
    for action, fields in forms:
        reply = viewer.http.post(action, data=fields | {"csrf_token": csrf})
        assert reply.status_code < 500, action
        assert shop.contents() == before, action


def test_no_page_or_form_reaches_into_another_workspace(shop, foreign):
    stranger, theirs = Visitor(shop.owner), foreign.ids()
    for address, reply in pages(stranger, theirs):
        assert (reply.status_code < 500, foreign.mark.encode() in reply.data) == (True, False), address
    csrf = stranger.csrf()
    for action, fields in owners_forms(foreign):
        assert stranger.http.post(action, data=fields | {"csrf_token": csrf}).status_code < 500, action
    for method, rule in routes(site()):
        for value in (foreign.spare_task, "\x00") if method != "GET" and rule.arguments else ():
            assert stranger.http.open(filled(rule, value), method=method, data={"csrf_token": csrf}).status_code < 500
