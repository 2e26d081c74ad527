"""The real `dibs land` and `dibs run`, on real repositories."""

import pytest

from app.cli.runner.config import load_config
from tests.cli.landing.clones import add_origin, commit_on, landed
from tests.cli.runner.test_patches import COMMIT, Plan, commit_files
from tests.cli.terminal import git
from tests.steps import item_of
from tests.worker import eventually


@pytest.fixture
def plan(dibs, repository, team, tmp_path):
    return Plan(dibs, team, tmp_path)


def accept(team, task, **more):
    return team.owner.resolve_item(itemId=item_of(team, task)["id"], verdict="accept", **more)["state"]


def test_twenty_patches_cost_one_check_and_at_most_ten_when_one_is_bad(clone, land, team, repository):
    first = [clone.patch(**{f"a{number}": "1"}) for number in range(20)]
    assert (land(), landed(repository)) == (1, first)
    second = [clone.patch(**{"bad" if number == 13 else f"b{number}": "1"}) for number in range(20)]
    assert land() <= 10
    bad = second.pop(13)
    assert landed(repository) == first + second and (repository / "b19").exists()
    assert [team.state(task) for task in (bad, *second)] == ["todo", *["done"] * 19]
    clone.patch(bad, mended="1")
    assert clone.briefing["failedCheck"]["exitCode"] == 1
    assert git("status", "--porcelain") == "" and len(git("worktree", "list").splitlines()) == 1


def test_a_plan_reaches_origin_through_two_clones_with_a_conflict_reviewed_again(plan, team, repository, monkeypatch):
    origin, other = add_origin(repository), repository.with_name("other")
    git("clone", origin, other)
    top = plan.task(f"echo top > same; {COMMIT}", needsReview=True)
    rival = plan.task(f"echo rival > same; {COMMIT}", needsReview=True)
    after = plan.task("test -f same; test -f theirs; touch after", dependsOn=[top, rival])
    nothing = plan.task("true")
    options = ("--land=push", "--check=true")
    plan.drain(*options)
    assert [accept(team, task) for task in (top, rival)] == ["landing", "landing"]
    assert (team.state(after), team.state(nothing)) == ("todo", "done")
    git("push", "origin", commit_on(repository, "main", theirs="1") + ":main")

    monkeypatch.chdir(other)
    plan.drain(*options)
    assert (team.state(top), plan.briefing(rival)["conflicts"]) == ("done", ["same"])
    assert "new_head" in item_of(team, rival)["reasons"] and plan.paths(rival) == ["same"]
    assert "-<<<<<<< as last reviewed\n rival\n" in plan.dibs("diff", rival, "--since-review")
    accept(team, rival)
    plan.drain(*options)
    assert landed(origin) == [top, rival, after] and git("show", "main:same", cwd=origin) == "rival"
    assert plan.patch(after)["merged"] and "missingCode" not in plan.briefing(after)
    assert landed(repository) == landed(other) == []


def test_a_task_that_returns_to_a_clone_has_what_it_did_in_another(plan, team, repository, monkeypatch):
    git("clone", add_origin(repository), other := repository.with_name("other"))
    task = plan.task(f"echo run >> runs; case $PWD in */other/*) {COMMIT} --amend;; esac", needsReview=True)
    for clone in (repository, other, repository):
        monkeypatch.chdir(clone)
        plan.drain("--land=push")
        team.owner.resolve_item(itemId=item_of(team, task)["id"], verdict="rework", note="Again.")
    assert git("show", f"{plan.patch(task)['head']}:runs").split() == ["run"] * 3


def test_a_run_is_told_when_its_last_patch_is_only_in_another_clone(plan, team, repository, monkeypatch):
    git("clone", add_origin(repository), other := repository.with_name("other"))
    task = plan.task("pwd >> guarded", needsReview=True)
    for clone in (repository, other, repository):
        monkeypatch.chdir(clone)
        plan.drain("--land=push", "--review=guarded")
        team.owner.resolve_item(itemId=item_of(team, task)["id"], verdict="rework", note="Again.")
    assert [each["reason"] for each in plan.briefing(task)["missingCode"]] == ["not_here"]


def test_a_secret_or_a_review_path_is_not_pushed_until_it_is_accepted(plan, team, repository):
    origin = add_origin(repository)
    guarded = plan.task("mkdir ci; touch ci/job")
    secret = plan.task("echo $PAYMENTS_SECRET > key")
    shared = plan.task("git switch -qc release; touch plain", needsReview=True)
    options = ("--land=push", "--review=ci/**")
    plan.drain(*options, PAYMENTS_SECRET="correct-horse-battery-9")
    branches = git("for-each-ref", "--format=%(refname:short)", cwd=origin).split()
    assert branches == [f"dibs/{shared}", "main"]
    assert (item_of(team, secret)["reasons"], accept(team, guarded)) == (["secret"], "landing")
    plan.drain(*options)
    assert landed(origin) == [guarded]


def test_what_is_held_back_is_not_pushed_inside_a_dependent_either(plan, team, repository):
    origin, options = add_origin(repository), ("--land=push", "--review=guarded")
    inner = plan.task(f"touch guarded; echo ghp_{'a1B2' * 9} > key")
    outer = plan.task("test -f key; touch outer", dependsOn=[inner])
    plan.drain(*options)
    team.owner.move_task(id=inner, columnId="Done")
    plan.drain(*options)
    assert (item_of(team, outer)["reasons"], git("branch", cwd=origin)) == (["review_path", "secret"], "* main")


def test_two_that_pass_alone_and_fail_together_send_the_later_one_back(clone, land, team, repository):
    one, other, third = clone.patch(one="1"), clone.patch(other="1"), clone.patch(third="1")
    land("! test -e one -a -e other")
    assert (landed(repository), team.state(other)) == ([one, third], "todo")


def test_a_patch_is_not_blamed_for_conflicting_with_one_that_does_not_land(clone, land, repository):
    clone.patch(bad="1", same="1")
    second = clone.patch(same="2")
    land()
    assert landed(repository) == [second]


def test_uncommitted_work_is_waited_for_and_holds_up_no_other_patch(clone, dibs, team, repository):
    commit_files(repository, **{"edited": "1", "kept": "1", ".gitignore": "ignored\nfolder/\n"})
    git("config", "merge.autoStash", "true")
    (repository / "folder").mkdir()
    mine = ["edited", "untracked", "ignored", "folder/inner"]
    for name in [*mine, "kept"]:
        (repository / name).write_text("Mine")
    blocked, free = [clone.patch(**{name.split("/")[0]: "2"}) for name in mine], clone.patch(free="1")
    lander = dibs.start("land", "--drain", "--land=local")

    def why(task):
        return team.owner.fetch(id=task)["patch"]["landing"]["waitsFor"]

    eventually(lambda: all("uncommitted work" in why(task) for task in blocked))
    assert landed(repository) == [free] and {(repository / name).read_text() for name in mine} == {"Mine"}
    git("stash", "--all", "--", *mine)
    assert "untracked. Commit, stash or move that." in dibs.finish(lander)
    assert sorted(landed(repository)) == [*blocked, free] and (repository / "kept").read_text() == "Mine"


def test_a_trunk_that_is_not_checked_out_moves_alone_and_over_a_commit_made_meanwhile(clone, land, repository):
    git("switch", "--create", "mine")
    task, theirs = clone.patch(new="1"), commit_on(repository, "main", theirs="1")
    assert land(f"test -e theirs || git update-ref refs/heads/main {theirs}", "--trunk=main") == 2
    assert (landed(repository), git("rev-parse", "main^")) == ([task], theirs) and not (repository / "new").exists()


def test_a_failing_trunk_is_one_item_blames_no_task_and_a_patch_mends_it(clone, plan, land, team, repository):
    commit_files(repository, state="broken")
    check = "grep -q fine state && test ! -e bad"
    waiting, bad, ran = clone.patch(one="1"), clone.patch(bad="1"), plan.task("touch ran")
    plan.drain("--land=local", f"--check={check}")
    (item,) = team.inbox()
    assert (item["title"], {team.state(task) for task in (waiting, bad, ran)}) == ("main fails its check", {"landing"})
    mend = clone.patch(state="fine")
    land(check)
    assert (landed(repository), team.state(bad), team.inbox()) == ([mend, waiting, ran], "todo", [])


def test_a_patch_that_would_bring_dropped_code_is_reviewed_with_all_of_it(clone, land, dibs, team, repository):
    inner = clone.patch(inner="1")
    outer = clone.patch(on=clone.heads[inner], outer="1", fields={"needsReview": True})
    guarded = clone.patch(guarded="1")
    accept(team, outer)
    assert "inner" not in dibs("diff", outer)
    team.owner.trash_task(id=inner)
    land("true", "--review=guarded")
    assert [item_of(team, task)["reasons"] for task in (outer, guarded)] == [["brings_more"], ["review_path"]]
    assert landed(repository) == [] and "+++ b/inner" in dibs("diff", outer)
    accept(team, outer), accept(team, guarded)
    land("true", "--review=guarded")
    assert landed(repository) == [outer, guarded]


def test_a_second_review_opens_on_the_whole_patch_if_its_dependency_was_dropped_meanwhile(plan, team, dibs):
    inner = plan.task(f"echo 1 > inner; {COMMIT}")
    outer = plan.task(f"echo more >> outer; {COMMIT}", dependsOn=[inner], needsReview=True)
    plan.drain()
    assert plan.paths(outer) == ["outer"]
    team.owner.resolve_item(itemId=item_of(team, outer)["id"], verdict="rework", note="More.")
    team.owner.update_task(id=outer, clear=["dependsOn"])
    team.owner.trash_task(id=inner)
    plan.drain("--land=local")
    assert plan.paths(outer) == ["inner", "outer"] and "reviewedHead" not in plan.patch(outer)


def test_a_head_that_is_on_the_trunk_already_is_recorded_and_not_merged_again(clone, land, team, repository):
    merged, squashed, dropped = clone.patch(one="1"), clone.patch(two="1"), clone.patch(three="1")
    team.owner.move_task(id=dropped, columnId="Backlog")
    git("merge", clone.heads[merged], clone.heads[dropped])
    commit_files(repository, two="1")
    tip = git("rev-parse", "main")
    assert (land(), git("rev-parse", "main")) == (0, tip)
    assert [team.state(task) for task in (merged, squashed, dropped)] == ["done", "done", "backlog"]
    assert [item["title"] for item in team.inbox()] == [f"{dropped} landed after it was withdrawn"]


def test_the_trunk_is_origins_default_branch_even_where_git_has_not_noted_that(repository, dibs):
    origin = add_origin(repository)
    git("update-ref", "--no-deref", "-d", "refs/remotes/origin/HEAD")
    git("switch", "--create", "my-idea")
    assert {load_config(repository, {"land": (land,)}).trunk for land in ("local", "push")} == {"main"}
    origin.rename(origin.with_name("gone"))
    assert 'Write trunk = "main"' in dibs("land", "--land=push", code=1)


@pytest.mark.parametrize(
    ("options", "fix"),
    [((), "Landing is off"), (("--land=push",), "no remote named origin"), (("--land=pull-request",), "origin")],
)
def test_a_setting_that_cannot_land_is_refused_with_its_fix(dibs, repository, options, fix):
    assert fix in dibs("land", *options, code=1)
