"""Files to and from a command, through the real `dibs run`."""

import pytest

from app.files.storage import read_chunks
from tests.cli.runner.test_patches import commit_files
from tests.cli.terminal import DIBS
from tests.files.samples import attach

AGENT = f"""
import json, os, subprocess, sys
given = json.load(sys.stdin)
files = {{"GIVEN": given["files"][0]["path"], "dibs": {DIBS!r}}}
subprocess.run(["sh", "-ec", given["task"]["description"]], env=os.environ | files, check=True)
"""


def contents(team, task):
    return {file["name"]: b"".join(read_chunks(file["id"])) for file in team.owner.fetch(id=task)["files"]}


def test_the_command_gets_the_files_and_only_fit_artifacts_are_attached(dibs, repository, team, owner, tmp_path):
    commit_files(repository, **{".gitignore": ".env\nout\n", "dibs.toml": 'copy = [".env"]\ncheck = "true"'})
    (repository / ".env").write_text("PAYMENTS_KEY=correct-horse-9\n")
    (tmp_path / "private").write_text("Outside")
    names = ["out/report.md", "./out/report.md", "code", ".env", "out/link", "out/folder/private", "out/alias"]
    names += ["out/hard", "out/pipe", "out/core", "out/missing", "out", ".git", f"{tmp_path}/private"]
    script = f"""mkdir out; cat "$GIVEN" .env > out/report.md; echo 1 > code; mkfifo out/pipe
        ln -s {tmp_path}/private out/link; ln -s {tmp_path} out/folder; ln -s ../.env out/alias; ln .env out/hard
        printf '\\0' | cat - .env > out/core
        DIBS_TOKEN= $dibs attach .env --name settings.txt
        $dibs complete Done {" ".join(f"--file {name}" for name in names)}"""
    task = team.task(description=script)
    attach(owner, task, "spec.txt", b"Wanted\n")
    output = dibs.finish(dibs.start("run", "--drain", "--", "python3", "-c", AGENT))
    assert contents(team, task) == {
        "spec.txt": b"Wanted\n",
        "settings.txt": b"PAYMENTS_KEY=[secret removed]\n",
        "report.md": b"Wanted\nPAYMENTS_KEY=[secret removed]\n",
    }, output
    assert [file["path"] for file in owner.fetch(id=task)["patch"]["files"]] == ["code"]
    assert "did not attach out/link: it is outside the worktree" in output and output.count("did not attach") == 10


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_attach_removes_secrets_and_download_gives_the_rest_back(dibs, team, tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("SHOP_API_KEY", "correct-horse-9")
    (tmp_path / "log.txt").write_bytes("Café\r\ncorrect-horse-9\r\n".encode(encoding))
    assert "Say which task" in dibs("attach", str(tmp_path / "log.txt"), code=2)
    file = dibs.json("attach", str(tmp_path / "log.txt"), "--task", team.task())["file"]
    dibs("download", file["id"], str(tmp_path / "back"))
    assert (tmp_path / "back").read_bytes().decode(encoding) == "Café\r\n[secret removed]\r\n"
    assert file["secretsRemoved"] == 1


def test_outside_a_repository_the_runners_folder_is_the_worktree(dibs, team, owner, tmp_path, monkeypatch):
    (tmp_path / "plain").mkdir()
    monkeypatch.chdir(tmp_path / "plain")
    task = team.task(description='cp "$GIVEN" a.md; echo No > ../b.md; $dibs complete Done --file a.md --file ../b.md')
    attach(owner, task, "spec.txt", b"Wanted\n")
    dibs.finish(dibs.start("run", "--drain", "--", "python3", "-c", AGENT))
    assert contents(team, task) == {"spec.txt": b"Wanted\n", "a.md": b"Wanted\n"}
