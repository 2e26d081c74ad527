"""The manual's way from a plan to main, on a clone of this repository, with Claude Code, Codex and a phone.

tests/clients/run .venv/bin/pytest tests/clients/plan_to_main.py
"""

import json
import shlex
from collections import Counter
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.cli.landing.clones import landed
from tests.cli.terminal import git
from tests.clients import twelve_tasks
from tests.clients.model import Builtin, Model, Shell, Tool
from tests.gunicorn import ROOT
from tests.http.pages.pages import button
from tests.local.install import Install
from tests.worker import eventually

TASKS = [f"T-{number}" for number in range(1, 13)]
# Each pair is accepted together, so that neither was written with the other's code.
PAIRS = [("T-5", "T-6"), ("T-7", "T-8")]
WHY_AGAIN = {"T-6": "conflicted with the trunk", "T-8": "failed this check once merged", "T-10": twelve_tasks.COMMENT}


def last_handover(request):
    """What the runner last gave the client, found in the client's request to its model."""
    texts = []
    json.loads(request, object_hook=lambda part: texts.extend(each for each in part.values() if isinstance(each, str)))
    prompt = [text for text in texts if '\n  "leaseToken": "' in text][-1]
    return json.JSONDecoder().raw_decode(prompt, prompt.rindex('{\n  "task": {'))[0]


def playing(clone, write, worked):
    """A model that does whichever task it is given."""

    def script():
        while True:
            handover = last_handover(model.requests[-1])
            worked.append(task := handover["task"]["id"])
            for name, text in twelve_tasks.work_for(handover, clone / ".dibs" / task).items():
                yield from write(clone / ".dibs" / task / name, text)
            yield Tool("complete_task", leaseToken=handover["leaseToken"], outcome="Written as asked.")
            yield "Done."

    model = Model(script())
    return model


def write_and_commit(path, text):
    if path.exists():
        yield Builtin("Read", file_path=str(path))
    yield Builtin("Write", file_path=str(path), content=text)
    yield Shell("git add --all && git commit --message 'Write an example'")


def write_in_sandbox(path, text):
    yield Shell(f"mkdir -p {shlex.quote(str(path.parent))}; printf %s {shlex.quote(text)} > {shlex.quote(str(path))}")


class Reviewer:
    """A person who settles every review on a phone."""

    def __init__(self, dibs, phone, shots):
        self.dibs, self.phone, self.shots = dibs, phone, shots
        self.seen = Counter()

    def states(self):
        return {task: self.dibs.call(f"GET /tasks/{task}")["state"] for task in TASKS}

    def review_all(self):
        items = {item["taskId"]: item for item in self.dibs.call("GET /inbox")["items"]}
        assert {item["kind"] for item in items.values()} <= {"review"}, items
        for task in filter(items.get, TASKS):
            pair = next((pair for pair in PAIRS if task in pair), ())
            if all(each in items or self.seen[each] for each in pair):
                self._review(task, items[task]["id"])
        self.phone.wait_for_timeout(500)

    def _review(self, task, item):
        phone = self.phone
        self.seen[task] += 1
        phone.goto(self.dibs.url.replace("127.0.0.1", "localhost") + f"/inbox/{item}")
        expect(phone.locator(".diff-file[open]")).to_be_visible()
        if self.seen[task] > 1:
            expect(phone.locator(".item:visible")).to_contain_text(WHY_AGAIN[task])
            self.shots(phone, f"plan-{task}-again")
        if (task, self.seen[task]) == ("T-10", 1):
            phone.locator(".diff-file[open] .line").filter(has_text="return RATES[country]").tap()
            phone.locator(".line-comment textarea:focus").fill(twelve_tasks.COMMENT)
            button(phone, "Done").tap()
            self.shots(phone, "plan-comment")
            button(phone, "Send back with 1 comment…").tap()
            button(phone, "Send back").tap()
        else:
            button(phone, "Accept").tap()
        eventually(lambda: item not in [each["id"] for each in self.dibs.call("GET /inbox")["items"]])


@pytest.fixture
def dibs(tmp_path):
    with Install(tmp_path).up() as install:
        yield install


@pytest.fixture
def phone(dibs, new_page):
    page = new_page(phone=True)
    page.goto(dibs.link)
    account = {"Your name": "Owner", "Email": "owner@example.com", "Password": "a long walk home", "Workspace": "Shop"}
    for label, text in account.items():
        page.get_by_label(label).fill(text)
    button(page, "Create workspace").tap()
    page.wait_for_url(lambda url: url != dibs.link)
    dibs.owner = dibs.token()  # Only to look at the board from here.
    page.reload()
    button(page, "Dismiss").tap()
    return page


@pytest.fixture
def origin(tmp_path, machine):
    git("clone", "--bare", "--single-branch", ROOT, origin := tmp_path / "dibs.git")
    git("update-ref", "refs/heads/main", "HEAD", cwd=origin)
    git("symbolic-ref", "HEAD", "refs/heads/main", cwd=origin)
    (machine.home / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.com\n")
    return origin


@pytest.mark.timeout(900)
def test_twelve_tasks_reach_main_once_each(dibs, phone, origin, machine, tmp_path, shots):
    first, second, gate = machine.work / "dibs", machine.work / "other", tmp_path / "gate"
    url = machine.env["DIBS_URL"] = f"http://localhost:{dibs.port}"
    for clone in (first, second):
        git("clone", origin, clone)
    # The first landing is held in `setup`, so that main can move meanwhile.
    hold = f"case $PWD in */landing-*) until test -e {gate}; do sleep 0.2; done; esac"
    init = ("dibs", "init", "--no-browser", "--land=push", f"--setup={hold}", f"--check={twelve_tasks.CHECK}")
    signing_in = machine.start(*init, cwd=first)
    phone.goto(next(line for line in signing_in.stdout if line.startswith("http")))
    button(phone, "Allow").tap()
    print(advice := signing_in.stdout.read())
    importing, running_claude = map(shlex.split, advice.splitlines()[-2:])
    assert "Found the project dibs" in machine.run(*init, cwd=second)
    (first / "plan.md").write_text(twelve_tasks.PLAN)
    print(machine.run(*importing, cwd=first))

    reviewer, by_claude, by_codex = Reviewer(dibs, phone, shots), [], []
    with playing(first, write_and_commit, by_claude) as claude, playing(second, write_in_sandbox, by_codex) as codex:
        (machine.home / ".codex").mkdir()
        (machine.home / ".codex/config.toml").write_text(codex.codex_config)
        commands = {
            "claude": (first, running_claude),
            "codex": (second, ["dibs", "run", "--", "codex", "--sandbox", "workspace-write"]),
            "script": (second, ["dibs", "run", "--", "python3", twelve_tasks.__file__]),
        }
        runners = []
        for name, (clone, command) in commands.items():
            with (tmp_path / f"{name}.log").open("w") as log:
                runners.append(machine.start(*command, cwd=clone, env=claude.env, stdout=log))

        def review_until(is_over):
            def look():
                assert not (claude.failure or codex.failure) and [each.poll() for each in runners] == [None] * 3
                reviewer.review_all()
                return is_over(reviewer.states())

            eventually(look, seconds=300)

        review_until(lambda states: {states[task] for task in ("T-1", "T-5", "T-6", "T-12")} == {"landing"})
        phone.goto(f"{url}/board")
        expect(phone.locator("body")).to_contain_text("is merging and checking it")
        assert "Was To do" not in phone.content()
        shots(phone, "plan-landing")
        backup, diff = dibs.succeeds("backup"), machine.run("dibs", "diff", "T-1")
        git("add", "dibs.toml", cwd=first)
        machine.run("git", "commit", "--message=Set Dibs up", cwd=first)
        machine.run("git", "push", cwd=first)
        gate.touch()
        review_until(lambda states: set(states.values()) == {"done"})
        for runner in runners:
            runner.terminate()
        assert [runner.wait(60) for runner in runners] == [0] * 3

    for path in ("board", "insights", "tasks/T-8"):
        phone.goto(f"{url}/{path}")
        shots(phone, f"plan-{Path(path).name}")
    assert by_claude and by_codex
    assert sorted(landed(origin), key=TASKS.index) == TASKS
    assert reviewer.seen == Counter([*TASKS, "T-6", "T-8", "T-10"])
    assert [task for task in TASKS if len(dibs.call(f"GET /tasks/{task}")["runs"]) > 1] == ["T-6", "T-8", "T-9", "T-10"]
    assert git("for-each-ref", "refs/heads/dibs", cwd=origin) == ""
    assert [len(git("worktree", "list", cwd=clone).splitlines()) for clone in (first, second)] == [1, 1]

    git("pull", "--ff-only", cwd=first)
    assert (first / "README.md").read_text().startswith("# Dibs, a task board for agents\n")
    assert "max(RATES.values())" in (first / "examples/postage.py").read_text()
    for commit in git("rev-list", "--first-parent", "--max-count=12", "main", cwd=first).split():
        git("checkout", commit, cwd=first)
        machine.run("sh", "-c", twelve_tasks.CHECK, cwd=first)

    # A backup from before anything landed has the diffs, and what was in line then is not merged again.
    tip = git("rev-parse", "main", cwd=origin)
    dibs.succeeds("restore", backup)
    assert (reviewer.states()["T-1"], machine.run("dibs", "diff", "T-1")) == ("landing", diff)
    print(machine.run("dibs", "land", "--drain", cwd=second))
    assert {reviewer.states()[task] for task in ("T-1", "T-5", "T-12")} == {"done"}
    assert git("rev-parse", "main", cwd=origin) == tip
