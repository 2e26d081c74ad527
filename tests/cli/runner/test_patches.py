"""From a task in Todo to its patch, through the real `dibs run`."""

import json
import os
import shutil
import signal

import psutil
import pytest

from app.db.sql import database
from tests.cli.runner.test_run import are_gone, processes
from tests.cli.terminal import git
from tests.steps import item_of
from tests.worker import eventually

# Each task's description is its script. Completing through the API saves starting `dibs` again.
AGENT = """
import json, os, subprocess, sys, urllib.request
given = json.load(sys.stdin)
with open(f"{sys.argv[1]}/{given['task']['id']}.json", "w") as kept:
    json.dump(given["briefing"] | {"files": sorted(set(os.listdir()) - {".git"})}, kept)
subprocess.run(["sh", "-ec", given["task"]["description"]], check=True)
body = json.dumps({"leaseToken": given["leaseToken"], "outcome": "All tests pass."}).encode()
headers = {"Authorization": "Bearer " + os.environ["DIBS_TOKEN"], "Content-Type": "application/json"}
urllib.request.urlopen(urllib.request.Request(os.environ["DIBS_URL"] + "/api/v1/runs/complete", body, headers))
"""
COMMIT = "git add .; git commit -qm Work"


class Plan:
    def __init__(self, dibs, team, folder):
        self.dibs, self.team, self.folder = dibs, team, folder

    def task(self, script, **fields):
        return self.team.task(description=script, **fields)

    def start(self, *options, **env):
        return self.dibs.start("run", *options, "--", "python3", "-c", AGENT, self.folder, **env)

    def drain(self, *options, code=0, **env):
        return self.dibs.finish(self.start("--drain", *options, **env), code)

    def briefing(self, task):
        """Of its latest run, with the `files` that its worktree had."""
        return json.loads((self.folder / f"{task}.json").read_text())

    def patch(self, task):
        return self.team.owner.fetch(id=task)["patch"]

    def paths(self, task):
        return [file["path"] for file in self.patch(task)["files"]]


@pytest.fixture
def plan(dibs, repository, team, tmp_path):
    return Plan(dibs, team, tmp_path)


def commit_files(folder, **files):
    for name, text in files.items():
        (folder / name).write_text(text)
    git("add", ".", cwd=folder)
    git("commit", "--message=By hand", cwd=folder)


def test_a_diamond_gets_its_dependencies_code_and_each_diff_has_only_its_own(plan, team, dibs, repository):
    top = plan.task(f"echo 1 > top; {COMMIT}")
    left, right = (plan.task(f"echo 2 > {name}; {COMMIT}", dependsOn=[top]) for name in ("left", "right"))
    bottom = plan.task(f"echo 3 >> top; {COMMIT}", dependsOn=[left, right])
    part = plan.task(f"echo 4 > part; {COMMIT}", parentId=bottom)
    main = git("rev-parse", "main")
    plan.drain()
    assert plan.briefing(part)["files"] == ["left", "right", "top"]
    assert plan.briefing(bottom)["files"] == ["left", "part", "right", "top"] and git("rev-parse", "main") == main
    assert [plan.paths(task) for task in (left, part, bottom)] == [["left"], ["part"], ["top"]]
    assert dibs("diff", bottom).endswith("@@ -1 +1,2 @@\n 1\n+3\n")
    assert (team.state(bottom), plan.patch(bottom)["merged"]) == ("done", False)

    git("merge", "--squash", plan.patch(left)["branch"])
    git("commit", "--message=Squashed")
    commit_files(repository, left="Changed since\n")
    later = plan.task("true", dependsOn=[left])
    plan.drain()
    assert [plan.patch(task)["merged"] for task in (top, left, right)] == [True, True, False]
    assert "missingCode" not in plan.briefing(later) and plan.paths(later) == []


def test_a_run_is_told_exactly_which_code_it_lacks(plan, rival):
    elsewhere = plan.task("true")
    lease = rival.start_task(id=elsewhere)["leaseToken"]
    rival.complete_task(leaseToken=lease, outcome="Done")
    rival.submit_patch(leaseToken=lease, branch="theirs", base="a" * 40, head="b" * 40, uncommitted=["notes"])
    one, other = (plan.task(f"echo {text} > same; {COMMIT}") for text in ("one", "other"))
    sloppy = plan.task("touch draft")
    last = plan.task("true", dependsOn=[elsewhere, one, other, sloppy])
    plan.drain()
    lacking = [(each["id"], each["reason"], each.get("paths")) for each in plan.briefing(last)["missingCode"]]
    assert lacking == [
        (elsewhere, "not_here", None),
        (elsewhere, "uncommitted", ["notes"]),
        (other, "conflict", ["same"]),
        (sloppy, "uncommitted", ["draft"]),
    ]
    assert plan.patch(sloppy)["uncommitted"] == ["draft"]


def test_a_failed_check_goes_back_to_the_agent_and_the_third_to_a_person(plan, team, repository):
    (repository / "dibs.toml").write_text(
        'check = "env | grep DIBS_; touch litter; grep -c . log | grep 2 || ! echo No"'
    )
    mended = plan.task("git switch -qc try-$$; echo line >> log")
    hopeless = plan.task("printf '<<<<<<< a\\n=======\\n>>>>>>> b\\n' > log")
    assert "check: env | grep" in plan.drain()
    assert plan.briefing(mended)["failedCheck"]["output"] == "No"
    assert (team.state(mended), plan.paths(mended), plan.patch(mended)["branch"][:4]) == ("done", ["log"], "try-")
    (stuck,) = team.inbox()
    assert (stuck["taskId"], stuck["kind"], stuck["failedCheck"]["command"]) == (hopeless, "stuck", "conflict markers")
    assert len(team.owner.fetch(id=hopeless)["runs"]) == 3 and len(git("worktree", "list").splitlines()) == 1


def test_secrets_and_guarded_paths_need_a_person_and_secrets_never_leave(plan, team, dibs, repository):
    commit_files(repository, **{".gitignore": ".env\nbuilt\n"})
    (repository / ".env").write_text("PAYMENTS_KEY=correct-horse-9\n")
    plain = plan.task("test -f built; cat .env; : > .gitignore; rm built")
    undone = plan.task(f"cp .env copy; {COMMIT}; git rm -q copy; echo Fine > fine; {COMMIT}")
    kept = plan.task("cp .env copy; echo '* -diff' > .gitattributes")
    guarded = plan.task("mkdir ci; touch ci/job dibs.toml other")
    output = plan.drain("--copy=.env", "--setup=touch built", "--check=cat .env", "--review=ci/**")
    assert (team.state(plain), plan.paths(plain)) == ("done", [".gitignore"])
    assert [item["reasons"] for item in team.inbox()] == [["secret"], ["secret"], ["review_path"]]
    assert (plan.paths(undone), plan.patch(guarded)["reviewPaths"]) == (["fine"], ["ci/job", "dibs.toml"])
    assert "+PAYMENTS_KEY=[secret removed]\n" in dibs("diff", kept)
    assert "correct-horse" not in output + dibs("export", "-")


def test_a_second_review_has_the_whole_diff_and_what_changed_since_the_first(plan, team, dibs, owner, repository):
    task = plan.task(
        f"if [ -f first ]; then git merge -q main; touch second; else touch first; fi; {COMMIT}", needsReview=True
    )
    plan.drain()
    first = plan.patch(task)["head"]
    owner.resolve_item(itemId=item_of(team, task)["id"], verdict="rework", note="More.")
    commit_files(repository, theirs="")
    plan.drain()
    assert (plan.paths(task), plan.patch(task)["reviewedHead"]) == (["first", "second"], first)
    assert [file["path"] for file in owner.get_patch(id=task, view="since_review")["files"]] == ["second"]
    assert dibs("diff", task, "--since-review").count("diff --git") == 1


def test_a_task_is_verifying_while_its_check_runs_and_is_not_checked_if_the_runner_stops(plan, team):
    task = plan.task("touch new")
    runner = plan.start("--check=echo pids $$; sleep 600")
    check = processes(runner)
    assert team.state(task) == "verifying"
    runner.terminate()
    plan.dibs.finish(runner)
    assert (item_of(team, task)["reasons"], plan.paths(task), are_gone(check)) == (["not_checked"], ["new"], True)


def test_another_repositorys_tasks_are_taken_only_when_asked_for(plan, team, owner):
    git("remote", "add", "upstream", "git@example.com:us/ours.git")
    for name in ("ours", "theirs"):
        owner.create_project(name=name, repo=f"https://example.com/us/{name}")
    ours, theirs = (plan.task("true", projectId=name) for name in ("ours", "theirs"))
    plan.drain()
    assert (team.state(ours), team.state(theirs)) == ("done", "todo")


@pytest.mark.parametrize("fault", ["branch", "setup"])
def test_a_runner_that_cannot_make_a_worktree_ready_stops(plan, team, fault):
    tasks = [plan.task("true"), plan.task("true")]
    git("branch", "dibs" if fault == "branch" else "other")
    assert "The runner stopped" in plan.drain("--setup=exit 3", code=1)
    assert sorted(len(team.owner.fetch(id=task).get("runs", [])) for task in tasks) == [0, 1]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="Git LFS is not installed.")
def test_a_worktree_has_its_submodules_and_lfs_files(plan, team, repository, tmp_path):
    git("init", library := tmp_path / "library")
    commit_files(library, code="Library\n")
    git("-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/the library")
    git("lfs", "install", "--skip-smudge")
    git("lfs", "track", "*.bin")
    commit_files(repository, **{"model.bin": "Weights\n"})
    task = plan.task("grep Library 'vendor/the library/code'; grep Weights model.bin")
    output = plan.drain("--check=true")
    assert team.state(task) == "done" and "missingCode" not in plan.briefing(task), output
    assert len(git("worktree", "list").splitlines()) == 1, output


def test_a_daemon_does_not_outlive_its_run(dibs, team, tmp_path):
    team.task()
    os.mkfifo(gate := tmp_path / "gate")
    daemon = "env -i setsid sh -c 'sleep 600 >/dev/null 2>&1 & echo pids $!'"
    runner = dibs.start("run", "--once", "--", "sh", "-c", f"{daemon}; cat {gate}")
    watched = processes(runner)
    gate.write_text("")
    dibs.finish(runner)
    assert are_gone(watched)


def test_a_run_carries_on_after_a_sleep_that_its_lease_outlasted(dibs, team, tmp_path):
    task = team.task()
    os.mkfifo(gate := tmp_path / "gate")
    runner = dibs.start("run", "--once", "--ttl=3", "--", "sh", "-c", f"echo pids $$; cat {gate}")
    processes(runner)
    asleep = [psutil.Process(runner.pid), *psutil.Process(runner.pid).children(recursive=True)]
    for process in asleep:
        process.send_signal(signal.SIGSTOP)
    try:  # As a server that slept too does, this one keeps the lease.
        (run,) = team.rows("SELECT id FROM runs WHERE workspace_id = %(ws)s")
        with database() as sql:
            sql.run(
                "UPDATE runs SET expires_at = dibs_now() + '1 hour', seen_at = dibs_now() WHERE id = %(id)s", id=run.id
            )
        eventually(
            lambda: team.rows(
                "SELECT 1 FROM runs WHERE id = %(id)s AND seen_at < dibs_now() - interval '3.5 s'", id=run.id
            )
        )
    finally:
        for process in asleep:
            process.send_signal(signal.SIGCONT)
    eventually(
        lambda: team.rows("SELECT 1 FROM runs WHERE id = %(id)s AND seen_at > dibs_now() - interval '1 s'", id=run.id)
    )
    assert not are_gone(asleep[-1:])
    gate.write_text("")
    dibs.finish(runner)
    assert team.state(task) == "review"
