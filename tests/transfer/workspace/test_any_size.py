import json

import pytest
from click.testing import CliRunner

from app.admin.commands import admin
from app.transfer import uploads
from app.transfer.workspace import any_size, document
from tests.team import Team
from tests.transfer import samples
from tests.transfer.moving import exported, refused


def admin_import(team, file):
    return CliRunner().invoke(admin, ["import", str(file), "--person", team.owner.email], catch_exceptions=False)


@pytest.fixture
def export(team, tmp_path):
    for title in ("Plough", "Sow", "Reap"):
        team.task(title)
    (tmp_path / "board.json").write_text(json.dumps(exported(team.owner)))
    return tmp_path / "board.json"


@pytest.mark.parametrize(("module", "limit"), [(uploads, "MAX_FILE_BYTES"), (document, "MAX_TASKS")])
def test_an_export_past_an_uploads_limits_opens_whole_on_the_server(export, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    other = Team()
    assert "dibs admin import" in refused(other.owner, export.read_text()).reply()["hint"]
    assert "3 created" in admin_import(other, export).output
    assert exported(other.owner)["tasks"] == json.loads(export.read_text())["tasks"]


def test_repeating_an_import_that_was_stopped_makes_its_tasks_searchable(export, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    other = Team()
    with monkeypatch.context() as patch:
        patch.setattr(any_size, "index_tasks", interrupt)
        assert admin_import(other, export).exit_code == 1
    assert "0 created, 0 updated, 3 skipped" in admin_import(other, export).output
    assert [found["id"] for found in other.owner.search(query="Reap")["results"]] == ["T-3"]


def test_another_trackers_file_is_sent_to_dibs_import(team, tmp_path):
    (tmp_path / "Jira.csv").write_text(samples.JIRA, encoding="utf-8")
    assert "go through `dibs import`" in admin_import(team, tmp_path / "Jira.csv").output
