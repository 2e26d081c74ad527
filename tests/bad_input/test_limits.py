"""Input past each limit, against a server that the kernel would stop for using much memory or CPU."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest
import requests

from app.core.raw_arguments import MAX_DEPTH, MAX_VALUES
from app.core.refusals import Refusal
from app.db.outbox import HANDLERS
from app.dispatch import OPERATIONS
from app.http.bearer import MAX_BODY_BYTES
from app.http.schemas import full_schema
from app.transfer.limits import MAX_FILE_BYTES
from tests.accounts.visiting import Visitor
from tests.gunicorn import running_server
from tests.operating.wire import connection, head
from tests.transfer.samples import zipped

ROOM = MAX_BODY_BYTES - 200


def listing(field, item, **others):
    return json.dumps(others | {field: "LIST"}).replace('"LIST"', f"[{','.join([item] * (ROOM // (len(item) + 1)))}]")


BODIES = {
    "bytes": lambda: " " * (MAX_BODY_BYTES + 1),
    "depth": lambda: '{"tasks":' + "[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1) + "}",
    "endless depth": lambda: '{"tasks":' + "[" * ROOM,
    "endless depth in a string": lambda: json.dumps({"tasks": "[" * ROOM}),
    "objects": lambda: listing("tasks", "{}"),
    "numbers": lambda: listing("tasks", "0"),
    "list in a string": lambda: json.dumps({"tasks": json.dumps([0] * (ROOM // 3))}),
    "lists in strings": lambda: json.dumps({"tasks": [{"title": "A", "labels": str([0] * 6000)}] * 200}),
    "commas": lambda: json.dumps({"tasks": [{"title": "A", "labels": "a," * (ROOM // 2)}]}),
    "keys": lambda: json.dumps({f"k{n}": 0 for n in range(MAX_VALUES * 2)}),
    "one key": lambda: json.dumps({"k" * ROOM: 0}),
    "digits": lambda: '{"tasks":' + "9" * ROOM + "}",
    "text": lambda: json.dumps({"tasks": [{"title": "a" * ROOM}]}),
}


@pytest.fixture(scope="module")
def capped(services, tmp_path_factory):
    """600 MB, and 30 s of CPU for all of these tests together."""
    with running_server(tmp_path_factory.mktemp("capped"), 1, "ulimit -d 600000 && ulimit -t 30") as server:
        yield server
        assert "error" not in server.log.read_text()


@pytest.mark.parametrize("excess", BODIES)
def test_a_body_past_a_limit_is_refused_at_both_doors(capped, team, agent, excess):
    body = BODIES[excess]()
    message = (
        f'{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"bulk_create_tasks","arguments":{body}}}}}'
    )
    over_rest = requests.post(
        capped.url + "/api/v1" + OPERATIONS["bulk_create_tasks"].path, body, headers=agent.headers
    )
    over_mcp = requests.post(f"{capped.url}/api/mcp", message, headers=agent.headers)
    assert over_rest.json()["code"] == "invalid_input"
    assert over_mcp.status_code in (400, 413) or "invalid_input" in over_mcp.text
    assert len(over_rest.text) + len(over_mcp.text) < 2000
    assert not agent.list_tasks().get("tasks")


@pytest.mark.parametrize("path", ["/api/v1/tasks", "/api/mcp"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_sends_everything_first_can_read_the_refusal(capped, agent, path, chunked):
    pieces = [b" " * 2**20] * 30
    with closing(HTTPConnection(capped.url.removeprefix("http://"))) as client:
        client.request("POST", path, pieces if chunked else b"".join(pieces), agent.headers)
        response = client.getresponse()
        assert (response.status, bool(json.load(response))) == (413, True)


def test_a_body_of_unknown_length_is_cut_off(capped, agent):
    chunks = [b'{"title": "Whole by itself"}', *[b" " * 2**20] * 4]
    assert requests.post(f"{capped.url}/api/v1/tasks", iter(chunks), headers=agent.headers).status_code == 413


@pytest.mark.parametrize(
    ("line", "headers", "status"),
    [
        ("POST /api/mcp", {"Content_Length": 10**12}, 413),
        ("POST /api/v1/imports", {"Content_Length": MAX_FILE_BYTES + 1}, 422),
        ("POST /sign-in", {"Content_Length": 10**12, "Content_Type": "application/x-www-form-urlencoded"}, 413),
        ("POST /oauth/register", {"Content_Length": 2**16 + 1, "Content_Type": "application/json"}, 413),
        ("GET /" + "a" * 9000, {}, 414),
        ("GET /healthz", {"X_Long": "a" * 9000}, 431),
        ("GET /healthz", {f"X_{n}": 1 for n in range(101)}, 431),
    ],
    ids=lambda value: f"{value!s:.24}",
)
def test_a_head_past_a_limit_is_refused_before_any_body(capped, agent, line, headers, status):
    with connection(capped, head(line, **headers, **agent.headers)) as client:
        assert client.recv(12) == b"HTTP/1.1 %d" % status


@pytest.mark.parametrize("file", ["columns", "nested zips", "depth"])
def test_a_small_file_cannot_grow_without_limit(capped, team, agent, file):
    data = {"columns": "Title" + ",a" * 6000 + "\nOne\n", "depth": "[" * 500_000, "nested zips": "Title\nOne\n"}[file]
    for _ in range(6 * (file == "nested zips")):
        data = zipped({"inner.zip": data})
    response = requests.post(f"{capped.url}/api/v1/imports", data, headers=agent.headers)
    if file == "nested zips":  # Only a worker opens a zip within a zip.
        [job] = team.rows("SELECT * FROM outbox WHERE workspace_id = %(ws)s AND kind = 'import'")
        HANDLERS["import"].run(job)
        assert [upload.state for upload in team.rows("SELECT state FROM uploads WHERE workspace_id = %(ws)s")] == [
            "refused"
        ]
    else:
        assert response.status_code == 422


def test_a_form_of_countless_fields_is_refused(owner):
    form = {"data": "a=&" * (ROOM // 3), "content_type": "application/x-www-form-urlencoded"}
    assert Visitor(owner).http.post("/tasks", **form).status_code == 413


def just_past(schema):
    """Values that each pass one of the schema's upper limits by one."""
    for each in schema.get("anyOf", ()):
        yield from just_past(each)
    if "maxLength" in schema:
        yield "a" * (schema["maxLength"] + 1)
    if "maximum" in schema:
        yield schema["maximum"] + 1
    if "maxItems" in schema:
        yield [f"a{n}" for n in range(schema["maxItems"] + 1)]
    yield from ([value] for value in (just_past(schema["items"]) if "items" in schema else ()))


def test_each_stated_limit_of_each_argument_holds(new_shop):
    shop, tried = new_shop(), 0
    for operation in OPERATIONS.values():
        for field, schema in full_schema(operation.args).get("properties", {}).items():
            for value in just_past(schema):
                with pytest.raises(Refusal) as refusal:
                    operation.args.parse(shop.arguments(operation) | {field: value})
                tried += refusal.value.fields["field"].startswith(field)
    assert tried > 200
