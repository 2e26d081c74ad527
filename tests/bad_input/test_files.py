"""Uploads that are odd, too large or meant to run as a page."""

import random

import pytest
import requests

from app.core.file_limits import MAX_FILE_BYTES
from tests.files.samples import bomb, image, photo
from tests.http.pages.pages import Plain
from tests.operating.wire import connection, head
from tests.transfer.moving import count

SCRIPTS = {
    "page.html": b"<!doctype html><script>alert(1)</script>",
    "drawing.svg": b'<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>',
    'both";.png': b"GIF89a<script>alert(1)</script>\x00",
}


def send(server, client, data, **query):
    return requests.post(f"{server.url}/api/v1/files", data, params=query, headers=client.headers)


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_file_never_runs_as_a_page(server, team, owner, name):
    file = send(server, owner, SCRIPTS[name], name=name, taskId=team.task()).json()["file"]["id"]
    browser = Plain(server, owner)
    over_rest = requests.get(f"{server.url}/api/v1/files/{file}", headers=owner.headers)
    for reply in (over_rest, browser.get(f"/files/{file}/content")):
        assert reply.content == SCRIPTS[name]
        assert reply.headers["Content-Type"] in ("text/plain; charset=utf-8", "application/octet-stream")
        assert reply.headers["Content-Disposition"].startswith("attachment;")
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert reply.headers["Content-Security-Policy"].startswith("sandbox;")
    assert SCRIPTS[name] not in browser.get(f"/files/{file}").content


def test_a_file_at_the_limit_comes_back_whole_and_one_past_it_is_refused(server, team, agent, owner):
    task, data = team.task(), random.Random(1).randbytes(MAX_FILE_BYTES)
    line = f"POST /api/v1/files?name=a&taskId={task}"
    with connection(server, head(line, Content_Length=MAX_FILE_BYTES + 1, **agent.headers)) as client:
        assert client.recv(12) == b"HTTP/1.1 422"
    assert "larger than 25 MB" in send(server, agent, iter([data, b"!"]), name="a", taskId=task).json()["message"]
    assert "larger than 25 MB" in Plain(server, owner).post(f"/tasks/{task}/files", files={"file": data * 2}).text
    assert count(team, "files") == 0
    file = send(server, agent, data, name="a", taskId=task).json()["file"]["id"]
    assert requests.get(f"{server.url}/api/v1/files/{file}", headers=agent.headers).content == data


def test_odd_names_and_spoilt_images_are_stored_or_refused_with_a_reason(server, team, agent):
    task, chance, stored = team.task(), random.Random(2), 0
    spoilt = [bytearray(data) for data in (image("GIF"), photo("PNG"), photo(), photo("WEBP"))]
    for data in spoilt:
        data[chance.randrange(16, 200)] ^= 0xFF
    queries = [{"name": name} for name in ("", "\x00", "/", "a\r\nb", "%s", "😀" * 300)]
    queries += [{"name": "a", "taskId": "T-999"}, {"name": "a", "taskId": "x"}, {"name": "a", "other": "1"}]
    for data, query in [(b"a", query) for query in queries] + [(bytes(d), {"name": "a"}) for d in (*spoilt, bomb())]:
        reply = send(server, agent, data, **({"taskId": task} | query))
        assert reply.status_code in (200, 404, 422) and (reply.ok or reply.json()["field"]), query
        stored += reply.ok
    assert count(team, "files") == stored > 0
    file = agent.attach_file(id=task, name="é.txt", text="é" * 9)["file"]["id"]
    for cursor in ("1", "-5", "9" * 30, "x"):
        assert agent.attempt("fetch", id=file, cursor=cursor)["ok"] == (cursor != "x")
