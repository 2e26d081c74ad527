"""A plan is left to two runners for a night of mishaps, on default settings, and is finished from a phone.

NIGHT_TASKS=40 uv run pytest tests/acceptance/test_night.py
"""

import os
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urljoin

import psutil
import pytest
from playwright.sync_api import expect

from app.db.uptime import GAP_SECONDS
from tests.acceptance.night_agent import COST
from tests.http.pages.pages import button, saved
from tests.local.install import DIBS, Install

TASKS = int(os.environ.get("NIGHT_TASKS", "8"))
AGENT = [sys.executable, "-S", str(Path(__file__).with_name("night_agent.py"))]
FIRST_TASKS = ["Rebuild the index", "Choose a currency", "Reword the banner", "Reword the banner again"]
PLAN = "\n".join(
    [
        "# The shop",
        *(f"- [ ] T{number:03} {title}" for number, title in enumerate(FIRST_TASKS, 1)),
        *(f"- [ ] T{number:03} Add page {number}" for number in range(len(FIRST_TASKS) + 1, TASKS)),
        f"- [ ] T{TASKS:03} Show prices (depends on T002)",
    ]
)
RECURRING = "Update the dependencies"


class Night:
    def __init__(self, folder, install, phone, shots, cleanup):
        self.folder, self.install, self.phone, self.shots, self.cleanup = folder, install, phone, shots, cleanup
        self.shop, self.hours_passed, self.runners = folder / "shop", 0, []
        self.site = urljoin(install.link, "/").rstrip("/")
        self.env = {"HOME": str(folder / "home"), "PATH": os.environ["PATH"], "DIBS_URL": self.site}
        for made in (self.shop, folder / "home"):
            made.mkdir()

    def run(self, *command):
        done = subprocess.run(command, cwd=self.shop, env=self.env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done
        return done.stdout

    def start(self, *arguments, output):
        process = subprocess.Popen(
            [DIBS, *arguments], cwd=self.shop, env=self.env, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        self.cleanup.callback(process.wait, 60)
        self.cleanup.callback(process.terminate)
        return process

    def commit(self, name, text):
        (self.shop / name).write_text(text)
        self.run("git", "add", name)
        self.run("git", "commit", "--message", f"Write {name}")

    def until(self, look):
        deadline = time.monotonic() + 30 + 3 * TASKS
        while not (found := look()):
            is_alive = all(runner.poll() is None for runner in self.runners)
            assert is_alive and time.monotonic() < deadline, (self.folder / "runners.log").read_text()[-6000:]
            time.sleep(0.3)
        return found

    def states(self):
        return Counter(state for (state,) in self.install.sql("SELECT state FROM tasks WHERE repeat IS NULL"))

    def alerts(self):
        found = self.install.sql("SELECT alert_key FROM items WHERE kind = 'alert' AND settled_at IS NULL")
        return {re.split("[: ]", key)[0] for (key,) in found}

    def pass_hours(self, hours):
        self.hours_passed += hours
        self.install.sql(
            "CREATE OR REPLACE FUNCTION dibs_now() RETURNS timestamptz LANGUAGE sql AS"
            f" $$SELECT clock_timestamp() + interval '{self.hours_passed} hours'$$"
        )

    def set_up(self):
        self.phone.goto(self.install.link)
        for label, text in {"Your name": "Owner", "Email": "owner@example.com", "Password": "a long password"}.items():
            self.phone.get_by_label(label).fill(text)
        button(self.phone, "Create workspace").tap()
        self.phone.wait_for_url(re.compile("/(board|inbox)$"))

        (self.folder / "home/.gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.com\n")
        self.run("git", "init", "--initial-branch=main")
        self.commit("banner", "Welcome\n")
        init = self.start(
            "init", "--land", "local", "--check", "test ! -e broken", "--no-browser", output=subprocess.PIPE
        )
        self.phone.goto(next(line for line in init.stderr if line.startswith(b"http")).decode())
        button(self.phone, "Allow").tap()
        assert b"dibs import plan.md --project shop --column Todo" in init.communicate(timeout=60)[0]
        self.commit("plan.md", PLAN)
        self.run(DIBS, "import", "plan.md", "--project", "shop", "--column", "Todo")
        assert self.states() == {"todo": TASKS}

        self.install.owner = self.install.token()
        assert self.install.call("POST /budgets", costUsd=COST * (TASKS // 2))["ok"]
        assert self.install.call("POST /tasks", title=RECURRING, repeat="@daily")["ok"]
        self.phone.goto("about:blank")

    def leave_during_an_outage(self):
        (self.folder / "outage").touch()
        with (self.folder / "runners.log").open("a") as log:
            self.runners = [self.start("run", "--", *AGENT, self.folder, output=log) for _ in range(2)]
        self.until(lambda: "fault" in self.alerts())
        (self.folder / "outage").unlink()
        self.until((self.folder / "working").exists)

    def spend_the_budget(self):
        self.until(lambda: "budget" in self.alerts() and self.states()["verifying"] == 0)
        self.until(lambda: self.states()["doing"] == 1)
        assert self.states()["todo"] > 1
        ((self.slow_run,),) = self.install.sql("SELECT id FROM runs WHERE task = 1 AND ended_at IS NULL")

    def sleep_for_two_hours(self):
        """Postgres alone stays awake, so that its clock can be moved."""
        postgres = psutil.Process(self.install.pid("postgres"))
        parents = [psutil.Process(each.pid) for each in (self.install.process, *self.runners)]
        sleepers = {each for parent in parents for each in (parent, *parent.children(recursive=True))}
        sleepers -= {postgres, *postgres.children(recursive=True)}
        try:
            send(sleepers, signal.SIGSTOP)
            time.sleep(GAP_SECONDS)
            self.pass_hours(2)
        finally:
            send(sleepers, signal.SIGCONT)

    def restart_the_server(self):
        renewed = "SELECT 1 FROM runs WHERE ended_at IS NULL AND seen_at > dibs_now() - interval '1 hour'"
        self.until(lambda: self.install.sql(renewed))
        self.install.down()
        self.install.up(port=self.install.port)
        (self.folder / "finish").touch()
        self.until(lambda: not {"doing", "verifying"} & set(self.states()))
        assert self.install.sql(f"SELECT ending FROM runs WHERE id = '{self.slow_run}'") == [("completed",)]

    def begin_a_new_day_on_a_red_trunk(self):
        """The day renews the budget, brings the recurring task, and outlasts the runners' access token."""
        self.commit("broken", "")
        self.pass_hours(24)
        self.until(lambda: self.states() == {"review": TASKS - 2, "waiting": 1, "todo": 1, "landing": 1})
        self.until(lambda: self.alerts() == {"trunk"})

    def read_the_digest(self, name):
        self.phone.goto(f"{self.site}/digest?period=week")
        self.shots(self.phone, name)
        return self.phone.locator("main")

    def settle_the_next_item(self):
        self.phone.goto(f"{self.site}/inbox")
        self.phone.locator(".queue-row", has=self.phone.get_by_label(re.compile("^(Review|Question)$"))).first.evaluate(
            "row => row.click()"
        )
        item = self.phone.locator(".item:visible")
        if button(item, "Yen").count():
            saved(self.phone, button(item, "Yen").tap)
        else:
            expect(item).to_contain_text("test ! -e broken")
            if item.locator(".patch-check.tone-bad").count():
                expect(item).to_contain_text("The trunk failed this check")
            saved(self.phone, button(item, "Accept").tap)

    def finish_from_the_phone(self):
        assert self.install.call("POST /budgets")["budgets"] == []
        digest = self.read_the_digest("night-morning")
        for words in ("Which currency?", "main fails", "It cost $"):
            expect(digest).to_contain_text(words)
        self.phone.get_by_role("navigation", name="Tabs").get_by_label("New task").tap()
        self.phone.locator("#new-task-title").fill("Mend the build")
        self.phone.get_by_label("Ready for an agent to start").check()
        saved(self.phone, button(self.phone, "Add task").tap)
        self.until(lambda: self.states()["done"] == 2 and not self.alerts())

        while self.until(self.states_once_a_person_is_needed)["done"] < TASKS + 2:
            self.settle_the_next_item()
        expect(self.read_the_digest("night-done")).to_contain_text(f"{TASKS + 2} landed")

    def states_once_a_person_is_needed(self):
        states = self.states()
        is_asked = self.install.sql("SELECT 1 FROM items WHERE settled_at IS NULL AND task IS NOT NULL")
        return states if is_asked or set(states) == {"done"} else None

    def find_a_green_main(self):
        merged = self.run("git", "log", "--first-parent", "--format=%(trailers:key=Dibs-Task,valueonly)").split()
        assert len(merged) == len(set(merged)) == TASKS + 2
        assert not (self.shop / "broken").exists() and self.run("git", "status", "--short") == "?? dibs.toml\n"
        assert (self.shop / "banner").read_text() == "Both wordings\n" and "Yen" in (self.shop / "T-2.txt").read_text()
        assert not self.install.sql("SELECT 1 FROM items WHERE kind = 'stuck' AND verdict <> 'withdrawn'")


def send(processes, number):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


@pytest.fixture
def night(tmp_path, new_page, shots):
    with Install(tmp_path, DIBS_SWEEP_SECONDS="2").up() as install, ExitStack() as cleanup:
        yield Night(tmp_path, install, new_page(phone=True), shots, cleanup)


@pytest.mark.timeout(300 + 15 * TASKS)
def test_a_plan_left_for_a_bad_night_ends_on_a_green_main(night):
    night.set_up()
    night.leave_during_an_outage()
    night.spend_the_budget()
    night.sleep_for_two_hours()
    night.restart_the_server()
    night.begin_a_new_day_on_a_red_trunk()
    night.finish_from_the_phone()
    night.find_a_green_main()
