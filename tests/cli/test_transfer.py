import json

import requests

from tests.team import Team
from tests.transfer import samples
from tests.transfer.moving import count


def saved(tmp_path, text):
    (tmp_path / "tasks.csv").write_text(text, encoding="utf-8")
    return str(tmp_path / "tasks.csv")


def test_a_write_token_previews_imports_and_imports_again(dibs, team, tmp_path):
    file, writer = saved(tmp_path, samples.JIRA), team.agent(scope="write")
    preview = dibs("import", file, "--dry-run", "--map", "Deploy=Todo", by=writer)
    assert "Jira: 3 created, 0 updated, 0 skipped, 0 warnings." in preview
    assert ("Deploy → Todo" in preview, "Log Work" in preview, count(team, "tasks")) == (True, True, 0)
    replies = [dibs.json("import", file, by=writer) for _ in range(2)]
    assert [[reply[name] for name in ("created", "updated", "skipped", "warnings")] for reply in replies] == [
        [3, 0, 0, []],
        [0, 0, 3, []],
    ]


def test_a_report_that_is_cut_says_so_and_counts_every_warning(dibs, tmp_path):
    rows = "".join(f"Task {n} {'long ' * 30},Status {n} {'long ' * 30},{'soon ' * 30}{n}\n" for n in range(300))
    printed = dibs("import", saved(tmp_path, f"Title,Status,Due\n{rows}"), "--dry-run")
    assert "300 created, 0 updated, 0 skipped, 300 warnings." in printed
    assert "its lists are cut" in printed


def test_an_ambiguous_file_names_the_option_that_settles_it(dibs, agent, tmp_path):
    file = saved(tmp_path, "Title,Due\nCall,01/02/2026\n")
    assert "--date-order" in dibs("import", file, code=1)
    dibs("import", file, "--date-order", "day-first")
    assert agent.fetch(id="T-1")["dueAt"] == "2026-02-01"


def test_a_read_token_exports_but_cannot_import(dibs, team, tmp_path):
    team.task("Ship it")
    reader, other = team.agent(scope="read"), Team()
    assert "Ship it" in dibs("export", "--format", "csv", by=reader)
    dibs("export", "board.json", by=reader)
    assert dibs.json("import", "board.json", by=reader, code=5)["code"] == "forbidden"
    assert dibs.json("import", "board.json", by=other.agent())["created"] == 1
    assert json.loads(dibs("export", by=other.owner))["tasks"][0]["state"] == "todo"


def test_an_export_too_large_to_upload_is_written_and_names_the_way_back(dibs, team, tmp_path, monkeypatch):
    monkeypatch.setattr("app.cli.transfer.MAX_FILE_BYTES", 100)
    team.task("Ship it")
    assert "dibs admin import" in dibs("export", str(tmp_path / "board.json"))
    assert json.loads((tmp_path / "board.json").read_text())["tasks"]


def test_a_large_file_goes_through_the_worker_and_is_its_uploaders_alone(dibs, team, rival, server, worker, tmp_path):
    rows = "".join(f"{number},Task {number},{number + 1}\n" for number in range(1, 3500))
    reply = dibs.json("import", saved(tmp_path, f"ID,Title,Blocked by\n{rows}"))
    assert (reply["created"], count(team, "dependencies"), len(reply["warnings"])) == (3499, 3498, 1)
    assert count(team, "uploads", "is_large") == 1
    assert requests.get(f"{server.url}/api/v1/imports/{reply['id']}", headers=rival.headers).status_code == 404


def test_a_folder_is_imported_into_a_project_and_a_column(dibs, agent, team, tmp_path):
    (tmp_path / "spec" / ".git").mkdir(parents=True)
    (tmp_path / "spec" / ".git" / "tasks.md").write_text("- [ ] Hidden")
    (tmp_path / "spec" / "tasks.md").write_text("- [ ] Sand\n- [ ] Paint\n")
    printed = dibs("import", str(tmp_path / "spec"), "--project", "Shed", "--column", "Todo", "--in-order")
    assert "Markdown: 2 created" in printed
    assert agent.start_task(projectId="Shed")["task"]["title"] == "Sand"
    assert count(team, "dependencies") == 1
