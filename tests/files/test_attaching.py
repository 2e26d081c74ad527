import json
import random
from io import BytesIO

import pytest

from app.core.file_limits import MEGABYTE
from app.core.own_tokens import REMOVED, without_own_tokens
from app.core.refusals import Refusal
from app.files import storage
from app.files.text import copy_without_tokens
from app.transfer.workspace.any_size import import_export
from app.transfer.workspace.export import Export, download
from tests.accounts.visiting import site
from tests.files.samples import attach, image, uploaded
from tests.steps import at_once, item_of, review, start
from tests.team import Team
from tests.transfer.moving import count, exported, imported, refused


def content(file_id):
    return b"".join(storage.read_chunks(file_id))


def whole_text(client, file_id):
    pages = [client.fetch(id=file_id)]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(client.fetch(id=file_id, cursor=cursor))
    assert not any("cut" in page for page in pages)
    return "".join(page["text"] for page in pages)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_read_whole_in_pages_however_it_was_saved(team, agent, encoding):
    text = "".join(random.Random(1).choices('ab \r\n"é😀語', k=170_000))
    task = team.task()
    file = attach(agent, task, "report.md", text.encode(encoding))
    (listed,) = agent.fetch(id=task)["files"]
    assert (listed["id"], listed["name"], listed["size"]) == (file, "report.md", len(text.encode(encoding)))
    assert whole_text(agent, file) == text and content(file) == text.encode(encoding)


def test_a_holders_file_goes_with_its_receipt_and_no_agent_can_swap_or_remove_one(team, owner, agent, rival):
    task = team.task(needsReview=True)
    attach(owner, task, "Spec.md", b"Mine")
    lease = start(agent, task)
    report = agent.attach_file(id=task, name="report.md", text="First")["file"]
    assert agent.attach_file(id=task, name="report.md", text="First")["file"] == report
    rival.attach_file(id=task, name="../SPEC.md", text="Forged")
    agent.complete_task(leaseToken=lease, outcome="Done.")
    agent.attach_file(id=task, name="report.md", text="Swapped")
    assert agent.refused.attach_file(id=task, name="late", text="x", leaseToken=lease)["code"] == "lease_lost"
    assert agent.refused.remove_file(fileId=report["id"])["code"] == "forbidden"
    assert [(file["name"], file["byKind"], file.get("attachedTo")) for file in owner.fetch(id=task)["files"]] == [
        ("Spec.md", "person", None),
        ("report.md", "agent", "receipt"),
        ("SPEC (2).md", "agent", None),
        ("report (2).md", "agent", None),
    ]
    assert item_of(team, task)["files"] == [report]
    assert (whole_text(owner, report["id"]), count(team, "files")) == ("First", 4)
    owner.remove_file(fileId=report["id"])
    assert owner.refused.fetch(id=report["id"])["code"] == "not_found" and team.history(task)[-1] == "file_removed"


def test_files_of_comments_and_notes_reach_the_agent(team, owner, agent):
    task, item = review(team, agent)
    upload = uploaded(owner, "wrong.txt", b"See line 3")
    assert agent.refused.add_comment(id=task, body="Taken", fileIds=[upload])["field"] == "fileIds"
    assert agent.refused.fetch(id=upload)["code"] == "not_found"
    owner.resolve_item(itemId=item, verdict="rework", note="As shown.", fileIds=[upload])
    started = agent.start_task(id=task)
    assert [(file["id"], file["attachedTo"]) for file in started["briefing"]["files"]] == [(upload, "note")]
    owner.add_comment(id=task, body="And this.", fileIds=[more := uploaded(owner, "more.txt", b"More")])
    (comment,) = agent.report_progress(leaseToken=started["leaseToken"])["comments"]
    assert comment["files"] == [{"id": more, "name": "more.txt", "size": 4}]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16le"])
def test_a_token_is_removed_wherever_the_file_is_cut(agent, encoding, monkeypatch):
    chance = random.Random(2)
    for _ in range(60):
        monkeypatch.setattr(storage, "CHUNK_BYTES", chance.randint(1, 500))
        text = "".join(chance.choices([agent.token, f" lt_{'a' * 40}", f" result_{'a' * 40}", REMOVED, "é " * 70], k=9))
        marks = copy_without_tokens(BytesIO(text.encode(encoding)), encoding, out := BytesIO())
        assert out.getvalue().decode(encoding) == without_own_tokens(text)
        assert marks == without_own_tokens(text).count(REMOVED)


def test_a_binary_file_loses_a_token_but_keeps_its_length(team, agent):
    data = b"\x00\xff" + agent.token.encode() + b"\x01"
    stored = content(attach(agent, team.task(), "core", data))
    assert len(stored) == len(data) and agent.token.encode() not in stored and stored.endswith(b"\x01")


def test_racing_uploads_cannot_pass_the_quota_and_purging_frees_it(team, owner, agent, configure):
    configure(file_quota_mb=1)
    task, text = team.task(), "x" * (MEGABYTE // 3)
    replies = at_once(lambda n: agent.attempt("attach_file", id=task, name=f"{n}.txt", text=text), range(6))
    assert sum(reply["ok"] for reply in replies) == 3
    assert "of its quota of 1 MB" in next(reply for reply in replies if not reply["ok"])["message"]
    owner.trash_task(id=task)
    assert "in the trash" in agent.refused.attach_file(id=task, name="a", text="a")["message"]
    assert len(owner.fetch(id=task)["files"]) == 3
    owner.purge_task(id=task)
    assert (count(team, "files"), count(team, "file_chunks")) == (0, 0)
    agent.attach_file(id=team.task(), name="again.txt", text=text)


def test_an_upload_that_is_never_attached_goes_after_a_day(team, owner, clock):
    uploaded(owner, "forgotten.txt", b"a")
    attach(owner, team.task(), "kept.txt", b"b")
    clock.advance(hours=25)
    storage.delete_unattached_uploads()
    assert [row.name for row in team.rows("SELECT name FROM files WHERE workspace_id = %(ws)s")] == ["kept.txt"]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("C:\\shots\\a.png", "a.png"),
        ("a\u202etxt.exe", "atxt.exe"),
        ("é" * 300 + ".md", "é" * 98 + ".md"),
        ("..", None),
    ],
)
def test_a_name_is_only_a_plain_name(team, agent, given, kept):
    assert agent.attempt("attach_file", id=team.task(), name=given, text="a").get("file", {}).get("name") == kept


def test_a_text_that_is_too_long_is_told_to_be_attached(team, agent):
    assert "attach_file" in agent.refused.add_comment(id=team.task(), body="a" * 10_001)["hint"]
    assert "attach" not in agent.refused.create_task(title="a" * 501)["hint"]


@pytest.fixture
def files(team, owner, agent):
    files = {"big.bin": random.Random(3).randbytes(600_000), "empty": b"", "shot.png": image(), "note.txt": b"Hi"}
    task = team.task(needsReview=True)
    lease = start(agent, task)
    for name in ("big.bin", "empty", "shot.png"):
        attach(agent, task, name, files[name])
    owner.add_comment(id=task, body="See.", fileIds=[uploaded(owner, "note.txt", b"Hi")])
    agent.complete_task(leaseToken=lease, outcome="Done.")
    uploaded(owner, "never sent", b"x")
    return files


@pytest.mark.parametrize("way", ["upload", "any size"])
def test_files_go_through_export_and_import(team, owner, files, way, tmp_path):
    with site().test_request_context(), download(owner.caller, Export()) as response:
        (tmp_path / "export.json").write_bytes(data := b"".join(response.response))
    there = Team()
    for _ in range(2):
        if way == "upload":
            imported(there.owner, data)
        else:
            import_export(there.owner.caller, tmp_path / "export.json", lambda _: None)
    task = there.owner.fetch(id="T-1")
    assert {file["name"]: content(file["id"]) for file in task["files"]} == files
    assert [file["name"] for file in task["comments"][0]["files"]] == ["note.txt"]
    assert task["files"][0]["runId"] == task["runs"][0]["runId"] and item_of(there, "T-1")
    assert (count(there, "files"), count(there, "file_chunks", "variant = 'preview'")) == (4, 1)


def test_an_export_with_damaged_or_too_many_bytes_leaves_nothing(owner, files, configure):
    export, there = exported(owner), Team()
    cut = export | {"fileChunks": export["fileChunks"][:-1]}
    assert "not those that were exported" in refused(there.owner, json.dumps(cut)).message
    configure(file_quota_mb=0)
    with pytest.raises(Refusal, match="no room"):
        imported(there.owner, json.dumps(export))
    assert (count(there, "files"), count(there, "tasks")) == (0, 0)


def test_a_copy_shares_its_templates_files_and_not_an_earlier_copys(team, owner, agent):
    template = owner.create_task(title="Report", repeat="@daily")["task"]["id"]
    form = attach(owner, template, "form.md", b"Fill this in.")
    for _ in range(2):
        copy = owner.run_now(id=template)["task"]["id"]
        started = agent.start_task(id=copy)
        for listing in (started["briefing"], agent.fetch(id=copy), agent.list_files(id=copy)):
            assert [file["id"] for file in listing["files"]] == [form]
        attach(agent, copy, "report.md", b"Filled in.")
        agent.complete_task(leaseToken=started["leaseToken"], outcome="Done.")
