import pytest

from app.db.outbox import HANDLERS
from app.transfer import job as import_job
from app.transfer import uploads
from app.transfer.options import Options
from tests.transfer import samples
from tests.transfer.moving import count, imported, refused


def test_a_file_is_kept_only_while_it_may_be_needed(team, owner, clock):
    imported(owner, samples.PLAIN, dryRun=True)
    assert count(team, "uploads", "file IS NOT NULL") == 0
    for _ in range(uploads.MAX_FILES_KEPT + 2):
        last = uploads.start(owner.caller, samples.PLAIN.encode(), Options.parse({"dryRun": True}), "tasks.csv")
    assert count(team, "uploads", "file IS NOT NULL") == uploads.MAX_FILES_KEPT
    for _ in range(2):
        assert uploads.again(owner.caller, last.id, Options()).result["created"] == 3
    assert count(team, "uploads", "file IS NOT NULL") == uploads.MAX_FILES_KEPT - 1
    clock.advance(hours=25)
    uploads.delete_old_uploads()
    assert count(team, "uploads") == 0


def test_a_refused_file_leaves_its_key_for_the_corrected_one(team, owner):
    refused(owner, "Colour,Size\n1,2\n", idempotencyKey="k", titleColumn="Title")
    first = imported(owner, "Title\nPlan\n", idempotencyKey="k")
    assert imported(owner, "Title\nPlan\n", idempotencyKey="k") == first
    assert first["created"] == count(team, "tasks") == 1


def test_a_waiting_import_ends_with_its_connection(team, owner, agent):
    upload = uploads.start(agent.caller, b"Title\n" + b"Task\n" * 4000, Options())
    owner.disconnect(id=agent.id)
    [job] = team.rows("SELECT * FROM outbox WHERE workspace_id = %(ws)s AND kind = 'import'")
    HANDLERS["import"].run(job)
    assert upload.state == "waiting"
    assert (count(team, "tasks"), count(team, "uploads", "state = 'refused'")) == (0, 1)


def test_an_import_cut_short_after_its_commit_is_finished_by_its_job(team, owner, monkeypatch):
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(import_job, "index_tasks", lambda *_: 1 / 0)
        imported(owner, samples.JIRA)
    [job] = team.rows("SELECT * FROM outbox WHERE workspace_id = %(ws)s AND kind = 'import'")
    HANDLERS["import"].run(job)
    [upload] = team.rows("SELECT * FROM uploads WHERE workspace_id = %(ws)s")
    assert (uploads.outcome(upload)["created"], count(team, "tasks")) == (3, 3)
    assert owner.search(query="WEB-3")["results"]
