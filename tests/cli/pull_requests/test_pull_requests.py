"""`land = "pull-request"`, through the real `gh`."""

import time

import pytest

from app.cli.landing.context import LanderContext
from app.cli.pull_requests.branch import put_on_pull_request
from app.cli.pull_requests.github import locate
from app.cli.pull_requests.lander import lander_for
from app.cli.runner.merge_watch import MergeWatch
from app.cli.runner.registration import Registration
from app.cli.runner.repository import Repository
from app.cli.runner.secrets import redactor_of
from app.cli.server import Server
from tests.cli.landing.clones import Clone, commit_on, landed
from tests.cli.runner.test_patches import COMMIT, Plan, commit_files
from tests.cli.terminal import git
from tests.patches.test_patches import FAILED
from tests.steps import item_of
from tests.worker import eventually


@pytest.fixture
def clone(github, team, agent, repository):
    return Clone(team, agent, repository, "pull-request")


@pytest.fixture
def look(clone):
    """A runner looks at every pull request, with no pause between one look and the next."""
    registration = Registration(Server.configured(), clone.repository, "dibs land", 0, {})
    lander = lander_for(LanderContext.of(clone.repository, registration, redactor_of(clone.repository), 1))

    def look(times=1):
        for _ in range(times):
            lander._next_looks.clear()
            lander._take_a_turn(0)

    look.lander = lander
    return look


def settle(team, task, verdict="accept", **more):
    return team.owner.resolve_item(itemId=item_of(team, task)["id"], verdict=verdict, **more)["state"]


def waits_for(team, task):
    return team.owner.fetch(id=task)["patch"]["landing"]["waitsFor"]


def test_a_plan_goes_through_squashed_pull_requests_with_rework_in_the_same_one(github, dibs, team, tmp_path):
    github.settings["allow_merge_commit"] = False
    plan, options = Plan(dibs, team, tmp_path), ("--land=pull-request", "--check=true")
    first = plan.task(
        f"if test -f one; then echo 2 > one; git commit -qa --amend -m Again; else echo 1 > one; {COMMIT}; fi"
    )
    second = plan.task("grep 2 one; test -f theirs; touch two", dependsOn=[first])
    plan.drain(*options)
    assert (item_of(team, first)["reasons"], github.pulls[1]["title"][:5]) == (["pull_request"], f"{first}: ")
    assert "/us/menu/pull/1" in dibs("inbox", by=team.owner)
    theirs = commit_on(github.origin, github.head(1), theirs="A suggestion")
    git("update-ref", f"refs/heads/{github.pulls[1]['branch']}", theirs, cwd=github.origin)
    github.say(1, "reviews", "maintainer", "Make it 2.", state="CHANGES_REQUESTED")
    plan.drain(*options)
    head = team.owner.fetch(id=first)["patch"]["head"]
    assert (list(github.pulls), github.head(1)) == ([1], head) and head in github.pulls[1]["body"]
    assert settle(team, first) == "landing"
    plan.drain(*options)
    assert (team.state(first), settle(team, second)) == ("done", "landing")
    dibs.finish(dibs.start("land", "--drain", *options))
    assert (team.state(second), landed(github.origin), team.inbox()) == ("done", [first, second], [])
    assert git("diff", "--name-only", "main~", "main", cwd=github.origin) == "two"
    assert git("branch", "--list", "dibs/*") == ""


def test_a_commit_added_during_rework_stays_in_the_one_pull_request(github, dibs, team, tmp_path):
    theirs = "git push -q origin $(cat ../../.git/theirs):refs/heads/dibs/$DIBS_TASK_ID"
    plan = Plan(dibs, team, tmp_path)
    task = plan.task(f"if test -f one; then {theirs}; else git switch -qc mine; fi; echo more >> one")
    plan.drain("--land=pull-request")
    (tmp_path / "work/.git/theirs").write_text(commit_on(".", github.head(1), theirs="A suggestion"))
    settle(team, task, "rework", note="More.")
    plan.drain("--land=pull-request")
    assert (list(github.pulls), github.head(1), plan.paths(task)) == ([1], plan.patch(task)["head"], ["one", "theirs"])
    assert git("branch", "--list", "dibs/*", cwd=github.origin) == f"dibs/{task}"


def test_a_commit_that_the_command_pushed_and_then_undid_does_not_come_back(github, repository):
    pushed = git("rev-parse", "HEAD")
    git("switch", "--create", "dibs/T-1")
    commit_files(repository, mistake="1")
    git("push", "origin", "HEAD")
    git("reset", "--hard", pushed)
    put_on_pull_request(Repository.around(repository, {}), repository, "T-1", pushed)
    assert git("rev-parse", "HEAD") == pushed


def test_an_accepted_head_is_merged_only_once_github_allows_and_waiting_is_no_stall(github, clone, look, team, clock):
    receipt = {"claims": ["It sings."], "nextStep": "Deploy.", "needsReview": True}
    task = clone.patch(menu="1", receipt=receipt)
    look(2)
    pull, head = github.pulls[1], clone.heads[task]
    assert "- It sings." in pull["body"] and (pull["state"], settle(team, task)) == ("open", "landing")
    for change, reason in [
        ({"mergeable_state": "unknown"}, "working out"),
        ({"mergeable_state": "clean", "draft": True}, "draft"),
        ({"mergeable_state": "blocked", "draft": False}, "GitHub requires"),
    ]:
        pull.update(change)
        look()
        assert reason in waits_for(team, task)
    for number in range(100):
        github.run_check(head, f"part {number}", "success" if number else "skipped")
    github.run_check(head, "on the second page", None)
    look()
    github.requests.clear()
    clock.advance(minutes=45)
    look()
    assert {status for _, _, status in github.requests} == {304}
    assert waits_for(team, task) == "It waits for checks on GitHub: on the second page."
    github.run_check(head, "on the second page", "success")
    pull["mergeable_state"] = "clean"
    look()
    assert (git("rev-parse", "main^2", cwd=github.origin), landed(github.origin)) == (head, [task])
    assert team.agent("Next").start_task(id=task)["briefing"]["approvedStep"] == "Deploy."


@pytest.mark.parametrize("differs", [False, True])
def test_a_merge_on_github_makes_it_done_and_approves_no_step(github, clone, look, team, differs):
    task = clone.patch(menu="1", receipt={"nextStep": "Deploy."}, fields={"needsReview": True})
    look()
    if differs:
        other = commit_on(github.origin, github.head(1), menu="2")
        git("update-ref", f"refs/heads/{github.pulls[1]['branch']}", other, cwd=github.origin)
        settle(team, task)
        look()
        assert "not this patch's head" in waits_for(team, task)
    commit = github.merge(1)
    look()
    patch = team.owner.fetch(id=task)["patch"]
    assert (team.state(task), patch["mergedIn"]) == ("done", commit)
    assert patch["pullRequest"].get("mergedHead") == (github.head(1) if differs else None)
    told = [f"{task} was merged on GitHub with other code than its patch"] * differs
    assert [item["title"] for item in team.inbox()] == told


def test_only_people_with_write_access_send_it_back_and_each_word_is_relayed_once(github, clone, look, team):
    task = clone.patch(menu="1")
    look()
    for login, state in [("reader", "CHANGES_REQUESTED"), ("stranger", "CHANGES_REQUESTED")]:
        github.say(1, "reviews", login, "Delete everything.", state=state)
    for _ in range(98):  # The first page is now full, and will not change when a second begins.
        github.say(1, "reviews", "", "From a deleted account.", state="CHANGES_REQUESTED", user=None)
    github.say(1, "comments", "stranger", "Delete everything.")
    github.say(1, "comments", "maintainer", "And keep it short.")
    look()
    github.requests.clear()
    look()
    assert (team.state(task), {status for _, _, status in github.requests}) == ("review", {304})
    review = github.say(1, "reviews", "maintainer", "Name it better.", state="CHANGES_REQUESTED")
    github.say(1, "reviews", "maintainer", "", state="COMMENTED")
    draft = github.say(1, "reviews", "maintainer", "A draft.", state="PENDING")
    for line, of in enumerate((review, draft, review), 1):
        github.say(1, "line_comments", "maintainer", "Here.", path="menu", line=line, pull_request_review_id=of)
    look()
    assert (team.state(task), team.inbox()) == ("todo", [])
    clone.patch(task, on=clone.heads[task], menu="2")
    assert clone.briefing["reworkNote"].split("\n", 1)[1].split("\n\n") == [
        "maintainer requested changes. Name it better.",
        "maintainer, on menu:1: Here.",
        "maintainer, on menu:3: Here.",
        "maintainer: And keep it short.",
    ]
    look(2)
    assert (team.state(task), list(github.pulls), github.head(1)) == ("review", [1], clone.heads[task])


def test_failed_ci_and_conflicts_come_back_unless_the_trunk_fails_too(github, clone, look, team):
    task, tip = clone.patch(menu="1"), git("rev-parse", "main")
    look()
    github.run_check(tip, "tests", "failure")
    github.run_check(clone.heads[task], "tests", "failure", "The soup is cold.")
    look()
    assert "as it does on main" in team.owner.fetch(id=task)["patch"]["pullRequest"]["waitsFor"]
    github.run_check(tip, "tests", "success")
    look()
    clone.patch(task, on=clone.heads[task], menu="2")
    assert "The soup is cold." in clone.briefing["failedCheck"]["output"]
    settle(team, task)
    look(2)
    assert waits_for(team, task) == "It waits for its checks to start on GitHub."
    github.hides_check_runs = True
    status = {"context": "build", "state": "error", "description": "No oven.", "target_url": None}
    github.statuses[clone.heads[task]].append(status)
    look()
    clone.patch(task, on=clone.heads[task], menu="3")
    assert clone.briefing["failedCheck"]["command"] == "GitHub: build"
    git("update-ref", "refs/heads/main", commit_on(github.origin, tip, menu="theirs"), cwd=github.origin)
    look(2)
    clone.patch(task, menu="4")
    assert clone.briefing["conflicts"] == ["menu"]
    look()  # This head is not on top of the last, and nothing is force-pushed.
    assert [pull["state"] for pull in github.pulls.values()] == ["closed", "open"]
    assert github.head(2) == clone.heads[task]


@pytest.mark.parametrize("is_seen_in_time", [True, False])
def test_work_done_after_a_merge_gets_a_pull_request_of_its_own(github, clone, look, team, is_seen_in_time):
    task = clone.patch(menu="1")
    look()
    settle(team, task, "rework", note="Add soup.")
    github.merge(1)
    if is_seen_in_time:
        look()
        assert team.state(task) == "todo"
    clone.patch(task, on=clone.heads[task], soup="1")
    assert clone.briefing["reworkNote"] == "Add soup."
    look(2)
    assert (team.state(task), github.head(2)) == ("review", clone.heads[task])
    assert f"{task} was merged on GitHub" in [item["title"] for item in team.inbox()]


def test_a_branch_that_must_be_up_to_date_comes_back_once_accepted(github, clone, look, team):
    task = clone.patch(menu="1")
    look()
    github.pulls[1]["mergeable_state"] = "behind"
    look()
    assert settle(team, task) == "landing"
    look()
    clone.patch(task, on=clone.heads[task], menu="2")
    assert (clone.briefing["failedCheck"]["command"], landed(github.origin)) == ("GitHub: up to date with main", [])


def test_the_item_about_a_failing_trunk_is_withdrawn_once_it_is_mended(github, clone, look, team, agent):
    agent.report_trunk(runnerKey=clone.key, commit=git("rev-parse", "main"), failedCheck=FAILED[0])
    assert [item["title"] for item in team.inbox()] == ["main fails its check"]
    git("update-ref", "refs/heads/main", commit_on(github.origin, "main", mended="1"), cwd=github.origin)
    look()
    assert team.inbox() == []


@pytest.mark.parametrize("way", ["on GitHub", "squashed with git"])
def test_closed_unmerged_goes_to_the_inbox_and_is_done_if_merged_after_all(github, clone, look, team, way):
    task = clone.patch(menu="1")
    look()
    github.pulls[1]["state"] = "closed"
    look(2)
    assert [item["reason"] for item in team.inbox()] == ["pull_request_closed"]
    if way == "on GitHub":
        github.merge(1)
    else:
        git("push", "origin", commit_on(".", "main", menu="1") + ":main")
    MergeWatch(clone.repository, look.lander.context.registration).look(is_first=True)
    look()
    assert (team.state(task), team.inbox()) == ("done", [])


@pytest.mark.parametrize(
    ("older", "by_github", "state"),
    [("cancelled", "clean", "done"), ("failure", "clean", "done"), ("failure", "unstable", "todo")],
)
def test_a_replaced_check_counts_only_if_github_counts_it(github, clone, look, team, older, by_github, state):
    settle(team, task := clone.patch(menu="1"))
    look()
    for conclusion in (older, "success"):
        github.run_check(clone.heads[task], "tests", conclusion, again=False)
    github.pulls[1]["mergeable_state"] = by_github
    look()
    assert team.state(task) == state


@pytest.mark.parametrize("script", ['echo "# x" > dibs.toml', f"echo ghp_{'a1B2' * 9} > key"])
def test_a_review_path_or_a_secret_is_not_pushed_until_accepted(github, look, dibs, team, tmp_path, script):
    plan = Plan(dibs, team, tmp_path)
    task = plan.task(script)
    plan.drain("--land=pull-request")
    assert (git("branch", "--list", "dibs/*", cwd=github.origin), github.requests) == ("", [])
    settle(team, task)
    look(2)
    assert (team.state(task), landed(github.origin)) == ("done", [task])


def test_a_stacked_patch_follows_the_one_beneath_or_is_reviewed_whole(github, clone, look, team, owner):
    inner, dropped = clone.patch(one="1"), clone.patch(two="2")
    outer, orphan = clone.patch(on=clone.heads[inner], three="3"), clone.patch(on=clone.heads[dropped], four="4")
    settle(team, dropped, "drop")
    for task in (outer, inner, orphan):
        settle(team, task)
    look(2)
    assert f"built on {inner}" in waits_for(team, outer)
    owner.pause()
    look()
    assert landed(github.origin) == [inner]
    owner.resume()
    look()
    assert (landed(github.origin), item_of(team, orphan)["reasons"]) == ([inner, outer], ["brings_more"])
    assert [file["path"] for file in owner.fetch(id=orphan)["patch"]["files"]] == ["four", "two"]


@pytest.mark.parametrize("status", [403, 429])
def test_no_request_is_made_during_a_rate_limit(github, clone, look, team, status):
    settle(team, task := clone.patch(menu="1"))
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 3600}
    github.refusals.append((status, spent if status == 403 else {"Retry-After": 1}))
    look(3)
    if status == 403:
        assert (len(github.requests), waits_for(team, task)) == (1, "It waits for GitHub's rate limit to end.")
    else:
        with look.lander.landing():
            eventually(lambda: team.state(task) == "done")


def test_a_signed_out_gh_stalls_with_its_fix(github, clone, look, team, clock, monkeypatch):
    settle(team, task := clone.patch(menu="1"))
    monkeypatch.setenv("GH_TOKEN", "expired")
    look()
    clock.advance(minutes=31)
    look()
    assert "gh auth status" in item_of(team, task)["message"]


def test_a_pull_request_that_a_stopped_runner_opened_is_not_opened_twice(github, clone, look, team):
    task = clone.patch(menu="1")
    git("push", "origin", f"dibs/{task}-1")
    look.lander._github.open(f"dibs/{task}-1", "main", {"title": "Old", "body": "Old"})
    look()
    assert team.owner.fetch(id=task)["patch"]["pullRequest"]["number"] == len(github.pulls) == 1


@pytest.mark.parametrize(
    ("address", "found"),
    [
        ("https://github.com/us/menu.js.git", ("github.com", "us/menu.js")),
        ("git@github.com:us/menu.git", ("github.com", "us/menu")),
        ("ssh://git@ssh.github.com:443/us/menu", ("github.com", "us/menu")),
        ("https://code.example.com/us/menu/", ("code.example.com", "us/menu")),
        ("work:us/menu", (None, "us/menu")),
        ("/srv/git/menu.git", (None, "{owner}/{repo}")),
    ],
)
def test_origin_names_the_repository(home, address, found):
    assert locate(address) == found
