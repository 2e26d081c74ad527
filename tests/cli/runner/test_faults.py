"""A runner's own faults, pauses and Stop, through the real `dibs run`."""

from app.runners.offline import alert_offline_runners
from tests.cli.runner.test_run import run
from tests.cli.terminal import DIBS
from tests.worker import eventually

OUT_OF_QUOTA = "test -e {} || {{ echo out of quota; exit 1; }}"


def counted(team):
    return sum(row.fruitless_runs for row in team.rows("SELECT fruitless_runs FROM tasks WHERE workspace_id = %(ws)s"))


def line_with(runner, text):
    return next(line for line in runner.stdout if text in line)


def test_a_spent_quota_blames_no_task_and_files_one_item_until_a_run_succeeds(dibs, team, owner, rival, tmp_path):
    owner.update_workspace(capItems=1)
    tasks = [team.task() for _ in range(7)]
    script = OUT_OF_QUOTA.format(tmp_path / "quota")
    for options in ([], ["--parallel=4"]):
        dibs.finish(dibs.start("run", "--drain", *options, "--", "sh", "-c", script), code=1)
        (alert,) = team.inbox()
        assert alert["detail"] == "out of quota" and counted(team) == 0
    assert {team.state(task) for task in tasks} == {"todo"} and "out of quota" in dibs("inbox", by=owner)
    rival.start_task()
    (tmp_path / "quota").touch()
    run(dibs, script, "--once")
    assert [item["kind"] for item in team.inbox()] == ["review"]


def test_a_spent_quota_does_not_make_the_only_ready_task_stuck(dibs, team, tmp_path):
    task, script = team.task(), OUT_OF_QUOTA.format(tmp_path / "quota")
    dibs.finish(dibs.start("run", "--drain", "--", "sh", "-c", script), code=1)
    (alert,) = team.inbox()
    assert "API" in alert["message"] and team.state(task) == "todo" and counted(team) == 0


def test_a_script_that_releases_its_task_before_it_fails_blames_no_task_either(dibs, team):
    for _ in range(3):
        team.task()
    dibs.finish(dibs.start("run", "--drain", "--", "sh", "-c", f"{DIBS} release 'No quota'; exit 1"), code=1)
    assert [item["kind"] for item in team.inbox()] == ["alert"] and counted(team) == 0


def test_a_pause_names_its_project_and_an_empty_name_does_not_mean_the_workspace(dibs, owner):
    owner.create_project(name="Shop")
    assert "paused the project Shop" in dibs("pause", "--project=shop", by=owner)
    owner.pause()
    for option in ("--project=", "--runner= "):
        assert "it is empty" in dibs("resume", option, by=owner, code=2)
    assert len(owner.list_runners()["pauses"]) == 2


def test_tasks_that_fail_while_others_succeed_are_still_blamed(dibs, team):
    bad, worse, good = team.task("bad"), team.task("bad"), team.task()
    run(dibs, "! grep -q bad", "--drain")
    assert {item["taskId"]: item["kind"] for item in team.inbox()} == {bad: "stuck", worse: "stuck", good: "review"}


def test_a_fault_frees_a_task_that_it_had_made_stuck_and_the_runner_waits_it_out(dibs, team, owner, tmp_path):
    first = team.task()
    runner = dibs.start("run", "--", "test", "-e", str(tmp_path / "quota"))
    eventually(lambda: team.state(first) == "waiting")
    second = team.task()
    line_with(runner, "not counted")
    (tmp_path / "quota").touch()
    assert [item["kind"] for item in team.inbox()] == ["alert"] and counted(team) == 0
    line_with(runner, "works again")
    eventually(lambda: team.state(first) == team.state(second) == "review")
    assert [item["kind"] for item in team.inbox()] == ["review", "review"]


def test_a_person_pauses_resumes_and_stops_a_runner_and_hears_when_it_is_gone(dibs, team, owner, clock):
    task = team.task()
    assert "dibs login --person" in dibs("pause", code=5)
    dibs("pause", "Lunch", by=owner)
    assert dibs.json("start", code=3)["code"] == "paused"
    runner = dibs.start("run", "--", "sh", "-c", "trap 'echo signalled; exit' TERM; echo working; sleep 600 & wait")
    assert "Lunch" in line_with(runner, "Waiting") and "paused" in dibs("runners")
    dibs("resume", by=owner)
    line_with(runner, "working")
    assert dibs("stop", task, "Not now", by=owner) == f"{task} is now in backlog.\n"
    line_with(runner, "signalled")
    runner.terminate()
    dibs.finish(runner)
    clock.advance(minutes=5)
    alert_offline_runners()
    assert not team.inbox()
    team.task()
    clock.advance(minutes=1)
    for _ in range(2):
        alert_offline_runners()
    assert ["offline" in item["title"] for item in team.inbox()] == [True]
    run(dibs, "true", "--once")
    assert [item["kind"] for item in team.inbox()] == ["review"]
