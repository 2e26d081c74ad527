import json
import os
import random

from app.cli.patches import diffs
from app.cli.patches.commits import merged_at
from app.cli.patches.reading import commits_with_secrets, read_patch, touched_between
from app.cli.patches.sending import diff_parts
from app.cli.redaction.redactor import Redactor
from tests.cli.terminal import git

redact = Redactor(["correct-horse-9"], {}).text


def commit(message="Work"):
    git("add", "--all")
    git("commit", "--allow-empty", "--message", message)
    return git("rev-parse", "HEAD")


def test_files_of_every_kind_get_their_own_diff(repository, monkeypatch):
    monkeypatch.setattr(diffs, "FILE_BYTES", 1000)
    for name in ("moved", "becomes a link", "gone"):
        (repository / name).write_text(f"{name}\n" * 20)
    base = commit()
    git("config", "diff.noprefix", "true")
    git("mv", "moved", " --moved\there")
    git("rm", "gone", "becomes a link")
    (repository / "becomes a link").symlink_to("elsewhere")
    (repository / "huge").write_text("line\n" * 1000 + "<<<<<<< ours\n")
    (repository / "image").write_bytes(b"\0\1")
    (repository / "notes").write_text("diff --git a/x b/x\nTitle\n=======\n")
    (repository / os.fsdecode(b"\xe9")).write_bytes(b"caf\xe9\n")
    patch = read_patch(repository, "main", commit(), [base])
    (part,) = diff_parts(patch.files, "whole", redact)
    sent = {file["path"]: file for file in json.loads(json.dumps(part, ensure_ascii=False).encode())["files"]}
    assert {path: (file["status"], file["added"], file["removed"]) for path, file in sent.items()} == {
        " --moved\there": ("renamed", 0, 0),
        "becomes a link": ("modified", 1, 20),
        "gone": ("deleted", 0, 20),
        "huge": ("added", 1001, 0),
        "image": ("added", 0, 0),
        "notes": ("added", 3, 0),
        "\\xe9": ("added", 1, 0),
    }
    assert sent["\\xe9"]["diff"].endswith("+caf\\xe9\n") and "+elsewhere" in sent["becomes a link"]["diff"]
    assert sent["image"]["binary"] and [path for path in sent if sent[path]["cut"]] == ["huge"]
    assert [file.path for file in patch.files if file.has_conflict_markers] == ["huge"]
    assert touched_between(repository, patch.base, patch.head, ["moved", "**/GONE"]) == ["gone", "moved"]


def test_a_secret_is_found_in_a_message_or_a_merge_but_not_where_it_was_already(repository):
    (repository / "old").write_text("correct-horse-9\n")
    base = commit()
    git("switch", "--create", "side")
    (repository / "old").write_text("correct-horse-9\nMore\n")
    commit()
    git("switch", "main")
    in_message = commit("Use correct-horse-9")
    git("merge", "--no-commit", "--no-ff", "side")
    (repository / "new").write_text("correct-horse-9\n")
    in_merge = commit()
    git("rm", "old", "new")
    patch = read_patch(repository, "main", commit(), [base])
    assert commits_with_secrets(repository, patch, redact) == [in_message, in_merge]


def test_in_any_history_a_patch_has_just_the_files_of_commits_that_are_not_excluded(repository):
    chance, root = random.Random(17), git("rev-parse", "HEAD")
    files = {root: set()}
    for number in range(12):
        first, *others = chance.sample(sorted(files, key=list(files).index), min(len(files), chance.randint(1, 3)))
        git("switch", "--detach", first)
        for other in others:
            git("merge", "--no-edit", other)
        (repository / str(number)).write_text(f"File {number}\n")
        files[commit()] = {str(number)}.union(*(files[each] for each in (first, *others)))
    for head in files:
        excluded = chance.sample(list(files), 3)
        patch = read_patch(repository, "any", head, [root, *excluded])
        assert {file.path for file in patch.files} == files[head].difference(*(files[each] for each in excluded))
        assert bool(merged_at(repository, head, excluded[0])) == (files[head] <= files[excluded[0]])
