"""Generated arguments for every route in the OpenAPI document, and the same through MCP."""

import json
import random
import re
from urllib.parse import quote

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from app.core.refusals import Code
from app.core.replies import MAX_CHARACTERS, to_json
from app.dispatch import OPERATIONS
from app.http.rest.openapi import document
from tests.accounts.visiting import site
from tests.bad_input.odd import ROUNDS, VALUES
from tests.steps import ask, review, start

ROUTES = {
    described["operationId"]: (method.upper(), path)
    for path, methods in document()["paths"].items()
    for method, described in methods.items()
}
del ROUTES["wait_for_ending"]  # It takes no arguments, and would only wait.
SHARES = 8
# The tables in which a refusal is itself recorded: as a line of history, or as a late receipt.
_LOGGED = (Code.FORBIDDEN, Code.LOCK_REQUIRED, Code.LOCK_EXPIRED, Code.LOCKED_BY_OTHER, Code.STALE_LOCK)
RECORDED = dict.fromkeys(_LOGGED, ("workspace", "events", "outbox"))
RECORDED[Code.LEASE_LOST] = ("workspace", "events", "outbox", "runs", "search_texts")  # A late receipt.
USED_UP = (Code.LEASE_LOST, Code.ALREADY_RESOLVED, Code.UNAUTHORIZED)
_TABLE_OF = {
    "projectId": "projects",
    "sprintId": "sprints",
    "carryTo": "sprints",
    "webhookId": "webhooks",
    "memoryId": "memories",
    "timeLogId": "time_logs",
    "invitationId": "invitations",
}


class Prober:
    def __init__(self, new_shop, faults, name):
        self.new_shop, self.faults, self.name = new_shop, faults, name
        self.chance, self.http = random.Random(name), site().test_client(use_cookies=False)
        self.operation = OPERATIONS.get(name)
        self.accepted = 0
        self.restock()

    def restock(self):
        """Real things for arguments to name."""
        shop = self.shop = self.new_shop()
        self.agent = shop.agent(may_relay=True)
        held = shop.task(verification=[])
        self.lease = start(self.agent, held)
        question, (reviewed, item) = ask(self.agent, self.lease), review(shop, self.agent, nextStep="Ship it.")
        tasks = [shop.task(), shop.task(), held, reviewed]
        actors = [shop.agent().id, shop.person().member_id]
        self.real = {
            "id": tasks
            if "/tasks/" in ROUTES[self.name][1] or self.name in ("fetch", "start_task")
            else tasks + actors,
            "leaseToken": [self.lease],
            "questionId": [question],
            "itemId": [question, item],
            "columnId": ["Backlog", "Todo", "Doing", "Done"],
            "assignee": ["me", *actors],
            "dependsOn": [tasks[:1], tasks],
            "url": [shop.url],
            **dict.fromkeys(("parentId", "beforeId", "taskId"), tasks),
            **dict.fromkeys(("dueAt", "until", "startDate", "endDate", "day"), ("2030-01-31", "2020-01-31T10:00")),
        }
        for name, table in _TABLE_OF.items():
            self.real[name] = [row.id for row in shop.rows(f"SELECT id FROM {table} WHERE workspace_id = %(ws)s")]
        self.real["deliveryId"] = [
            shop.owner.test_webhook(webhookId=hook).get("deliveryId") for hook in self.real["webhookId"][:1]
        ]
        self.contents = shop.contents()

    def made_real(self, generated):
        """Random ids would stop nearly every call at `not_found`."""
        required = self.shop.arguments(self.operation) if self.operation else {}
        kept = {name: value for name, value in generated.items() if name in required or self.chance.random() < 0.5}
        return {
            name: self.chance.choice(self.real[name]) if self.real.get(name) and self.chance.random() < 0.9 else value
            for name, value in (required | kept).items()
        }

    def send(self, arguments):
        if arguments.get("waitSeconds"):
            arguments = arguments | {"waitSeconds": 0.001}
        doors = [self.over_rest, self.over_mcp] if self.operation and self.operation.tool else [self.over_rest]
        self.chance.shuffle(doors)
        for door in doors:
            response, reply = door(arguments)
            what = f"{self.name} {door.__name__} {arguments!a}"
            self.faults.check(response, what)
            self.accepted += reply.get("ok", True)
            before, self.contents = self.contents, self.shop.contents()
            if not reply.get("ok", True) and response.status_code < 500:
                assert reply["message"] and reply["hint"], what
                changed = {table for table in before if before[table] != self.contents[table]}
                assert changed <= {"uploads", *RECORDED.get(reply["code"], ())}, f"{what} {reply}"
            if reply.get("code") in USED_UP and self.chance.random() < 0.5:
                self.restock()

    @property
    def headers(self):
        if "/lease/" in ROUTES[self.name][1]:
            return {"Authorization": f"Bearer {self.lease}"}
        as_agent = self.operation and self.operation.tool and self.chance.random() < 0.6
        return (self.agent if as_agent else self.shop.owner).headers

    def over_rest(self, arguments):
        (method, path), rest = ROUTES[self.name], dict(arguments)
        path = re.sub(r"\{(\w+)}", lambda found: escaped(rest.pop(found[1], "1")), path)
        if method == "GET" or self.name == "import_tasks":
            query = "&".join(f"{escaped(name)}={escaped(value)}" for name, value in rest.items())
            sent = {"query_string": query, "data": "Title,Due\nOne,2030-01-31\n"}
        else:
            sent = {"data": json.dumps(rest)}
        response = self.http.open(path, method=method, headers=self.headers, **sent)
        is_file = self.name == "export_workspace" and response.status_code == 200
        assert is_file or len(response.text) <= MAX_CHARACTERS, (self.name, arguments)
        return response, {} if is_file else response.json

    def over_mcp(self, arguments):
        params = {"name": self.name, "arguments": arguments}
        message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        response = self.http.post("/api/mcp", data=message, headers=self.headers)
        result = response.json.get("result")
        return response, json.loads(result["content"][0]["text"]) if result else response.json


def escaped(value):
    return quote(value if isinstance(value, str) else json.dumps(value), safe="", errors="surrogatepass")


def generated(route, mode):
    found = []

    @settings(max_examples=4 * ROUNDS, phases=[Phase.generate])
    @given(route.as_strategy(generation_mode=mode))
    def collect(case):
        parts = (case.path_parameters, case.query, case.body)
        arguments = {name: value for part in parts if isinstance(part, dict) for name, value in part.items()}
        found.append(json.loads(json.dumps(arguments, default=repr)))

    try:
        collect()
    except (Unsatisfiable, schemathesis.core.control.SkipTest):
        assert mode is GenerationMode.NEGATIVE  # It takes nothing that could be wrong.
    return found


def with_odd_value(value, chance):
    """One value, at any depth, is replaced."""
    if value and isinstance(value, dict | list) and chance.random() < 0.8:
        place, changed = chance.choice(list(value) if isinstance(value, dict) else range(len(value))), value.copy()
        changed[place] = with_odd_value(value[place], chance)
        return changed
    return chance.choice(VALUES)


@pytest.fixture(scope="module")
def schema():
    return schemathesis.openapi.from_dict(json.loads(to_json(document())))


@pytest.mark.parametrize("share", range(SHARES))
def test_no_arguments_cause_a_fault_or_a_partial_write(new_shop, faults, schema, share):
    accepting, names = 0, list(ROUTES)[share::SHARES]
    for name in names:
        prober, (method, path) = Prober(new_shop, faults, name), ROUTES[name]
        valid, wrong = (
            generated(schema[path][method], mode) for mode in (GenerationMode.POSITIVE, GenerationMode.NEGATIVE)
        )
        for arguments in valid + wrong:
            prober.send(prober.made_real(arguments))
        fields = [field.alias for field in prober.operation.args.model_fields.values()] if prober.operation else []
        for field in fields * ROUNDS + ["cursor"] * 3 * ROUNDS * ("cursor" in fields):
            example = next((each[field] for each in reversed(valid) if each.get(field)), None)
            prober.send(prober.made_real({}) | {field: with_odd_value(example, prober.chance)})
        accepting += prober.accepted > 0
    faults.assert_none()
    assert accepting > len(names) / 2, "Too few calls got past validation for this to show anything."


@pytest.mark.parametrize("version", ["2025-03-26", "2026-07-28"])
def test_no_mcp_message_causes_a_fault(services, faults, agent, version):
    meta = {"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}}
    client = {"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    methods = {
        "initialize": client,
        "tools/list": {"cursor": "1"},
        "tools/call": {"name": "search", "arguments": {"query": "a"}},
        "prompts/get": {"name": "split_task", "arguments": {"id": "T-1"}},
    }
    chance, http = random.Random(version), site().test_client()
    for method, params in list(methods.items()) * 60 * ROUNDS:
        sent = params | ({"_meta": meta} if version > "2026" else {})
        message = json.dumps(with_odd_value({"jsonrpc": "2.0", "id": 1, "method": method, "params": sent}, chance))
        headers = {"MCP-Protocol-Version": version, "Mcp-Method": method, "Mcp-Name": params.get("name", "")}
        faults.check(http.post("/api/mcp", data=message, headers=agent.headers | headers), message)
    half_a_pair = {"name": "split_task", "arguments": {"id": "\ud800"}}
    message = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "prompts/get", "params": half_a_pair})
    faults.check(http.post("/api/mcp", data=message, headers=agent.headers), message)
    faults.assert_none()
