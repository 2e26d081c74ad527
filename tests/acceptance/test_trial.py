"""A new user's first week on a real `dibs up`: in a browser, on a phone, with two MCP clients and the CLI."""

import queue
import re
import subprocess
from urllib.parse import urlsplit

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from tests.http.pages.pages import agree, button, saved, titles
from tests.local.install import DIBS, Install
from tests.sdk import use
from tests.transfer.samples import LINEAR

PASSWORD = "a long enough password"
# Pairing is offered only with a public address. Nothing calls it.
PUBLIC = ("--url", "https://dibs.example.com")
BRIEF = {
    "outcome": "It works, and a test shows it.",
    "scope": "src/ and its tests.",
    "doneCheck": "The tests pass.",
    "evidence": "The commit.",
    "stopAt": "Before choosing a file format.",
}
PLAN = {
    "Export orders": "Shop",
    "Fix the basket total": "Shop",
    "Retry failed payments": "Shop",
    "Rewrite the welcome page": "Docs",
    "Mend broken links": "Docs",
}
COMMIT = [{"kind": "commit", "uri": "4f2a91c"}]


class Agent:
    """The official MCP client, which signs itself in at its first call."""

    def __init__(self, portal, url, name):
        self.portal, self.url, self.to_open = portal, url, queue.Queue()
        self.auth = BrowserAuth(name, open_url=self._open)

    async def _open(self, address):
        self.to_open.put(address)

    async def _call(self, tool, arguments):
        async with (
            httpx2.AsyncClient(auth=self.auth, timeout=70) as http,
            Client(streamable_http_client(f"{self.url}/api/mcp", http_client=http)) as client,
        ):
            return await use(client, tool, **arguments)

    def begins(self, tool, **arguments):
        return self.portal.start_task_soon(self._call, tool, arguments)

    def __call__(self, tool, **arguments):
        return self.begins(tool, **arguments).result(90)

    def hands_in(self, started, outcome, **receipt):
        return self("complete_task", leaseToken=started["leaseToken"], outcome=outcome, **receipt)["state"]


class Trial:
    def __init__(self, install, portal, new_page, shots):
        self.install, self.portal, self.new_page, self.shots = install, portal, new_page, shots
        self.url, self.desk, self.phone, self.ids = install.url, new_page(), new_page(phone=True), []

    def dibs(self, *arguments, cwd=None):
        env = self.install.env | {"DIBS_URL": self.url, "DIBS_TOKEN": self.token}
        done = subprocess.run([DIBS, *arguments], cwd=cwd, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done
        return done.stdout + done.stderr

    def visit(self, path):
        self.desk.goto(self.url + path)
        return self.desk

    def sign_up(self, page, link, submit, **fields):
        page.goto(self.url + urlsplit(link).path)
        for label, text in {"Password": PASSWORD, **fields}.items():
            page.get_by_label(label.replace("_", " ")).fill(text)
        button(page, submit).click()
        page.wait_for_url(re.compile("/(board|inbox)$"))

    def connect(self, name):
        agent = Agent(self.portal, self.url, name)
        first_call = agent.begins("get_my_work")
        self.desk.goto(agent.to_open.get(timeout=60))
        button(self.desk, "Allow").click()
        assert first_call.result(60)["ok"]
        return agent

    def on_phone(self, text):
        """The Inbox item that says this."""
        self.phone.goto(f"{self.url}/inbox")
        item = self.phone.locator(".item:visible")
        expect(item).to_contain_text(text)
        return item

    def start_and_connect(self):
        owner = {"Your_name": "Owner", "Email": "owner@example.com", "Workspace": "Studio"}
        self.sign_up(self.desk, self.install.link, "Create workspace", **owner)
        self.shots(self.desk, "trial-empty")
        self.first, self.second = self.connect("First agent"), self.connect("Second agent")

        button(self.visit("/settings/connections"), "Make a token").click()
        self.desk.get_by_label("Name", exact=True).fill("Runner")
        button(self.desk, "Make token").click()
        self.token = self.desk.locator("#token").inner_text()

        button(self.visit("/settings/phone"), "Show a pairing code").click()
        self.phone.goto(f"{self.url}/pair")
        self.phone.get_by_label("Pairing code").fill(self.desk.locator(".pairing-code").inner_text())
        button(self.phone, "Sign in").tap()
        expect(self.desk.locator("#paired")).to_contain_text("is signed in")

    def import_and_plan(self, export):
        self.dibs("import", export)
        assert self.first("start_task")["code"] == "nothing_ready"
        for name in ("Shop", "Docs"):
            button(self.visit("/projects"), "New project").first.click()
            self.desk.locator("#project-name").fill(name)
            self.desk.get_by_label("Repository").fill(f"https://example.com/studio/{name.lower()}")
            button(self.desk, "Create project").click()
            expect(self.desk.locator("#rules")).to_be_visible()
        common = {"columnId": "Todo", "needsReview": True, **BRIEF}
        tasks = [{"title": title, "projectId": project, **common} for title, project in PLAN.items()]
        self.ids = [task["id"] for task in self.first("bulk_create_tasks", tasks=tasks)["tasks"]]
        expect(titles(self.visit("/board"), "todo")).to_have_text(list(PLAN))
        self.shots(self.desk, "trial-planned")

    def answer_rework_and_approve(self):
        export, basket = (agent("start_task", projectId="Shop") for agent in (self.first, self.second))
        question = {"question": "Which format?", "options": ["CSV", "JSON"], "leaseToken": export["leaseToken"]}
        assert not self.first("request_input", **question)["answered"]
        waiting = self.first.begins("request_input", **question, waitSeconds=50)
        item = self.on_phone("Which format?")
        self.shots(self.phone, "trial-question")
        button(item, "CSV").tap()
        assert waiting.result(60)["answer"] == "CSV"

        assert self.second.hands_in(basket, "The total is right.") == "review"
        item = self.on_phone("The total is right.")
        item.locator("summary", has_text="Rework").tap()
        item.get_by_label("What should change?").fill("Add a test.")
        saved(self.phone, lambda: self.phone.keyboard.press("Control+Enter"))
        basket = self.second("start_task", projectId="Shop")
        assert basket["briefing"]["reworkNote"] == "Add a test."
        assert self.second.hands_in(basket, "The total is right, and tested.", artifacts=COMMIT) == "review"
        saved(self.phone, button(self.on_phone("and tested"), "Accept").tap)

        self.first.hands_in(export, "Orders export as CSV.", artifacts=COMMIT, nextStep="Deploy the shop.")
        item = self.on_phone("Deploy the shop.")
        self.shots(self.phone, "trial-review")
        saved(self.phone, button(item, "Accept and approve this step").tap)
        step = self.first("start_task", projectId="Shop")
        assert step["briefing"]["approvedStep"] == "Deploy the shop."
        self.first.hands_in(step, "Deployed.", artifacts=["https://example.com/deploys/7"])

    def run_in_worktrees(self, checkout):
        git = ["git", "-c", "user.name=Agent", "-c", "user.email=agent@example.com"]
        for command in ("init", "remote add origin git@example.com:studio/docs.git", "commit --allow-empty -m Begin"):
            subprocess.run([*git, *command.split()], cwd=checkout, check=True, capture_output=True)
        work = f"pwd > place && git add place && {' '.join(git)} commit -m Work"
        self.dibs("run", "--drain", "--parallel", "2", "--", "sh", "-c", work, cwd=checkout)
        for task in self.ids[3:]:
            (commit,) = self.first("fetch", id=task)["receipt"]["artifacts"]
            assert f".dibs/{task}" in subprocess.check_output(["git", "show", commit["uri"]], cwd=checkout, text=True)

    def race_and_die(self):
        agents, payments = (self.first, self.second), self.ids[2]
        racing = [agent.begins("start_task", id=payments) for agent in agents]
        lost, won = sorted((each.result(60) for each in racing), key=lambda reply: reply["ok"])
        assert (lost["code"], won["ok"]) == ("already_claimed", True)
        winner = self.first if won["task"]["assignee"] == "First agent" else self.second
        assert winner("release_task", leaseToken=won["leaseToken"])["ok"]

        dead, heir = agents
        silent = dead("start_task", id=payments, ttlSeconds=1)
        taken = heir("start_task", id=payments, waitSeconds=50)
        assert dead("report_progress", leaseToken=silent["leaseToken"])["code"] == "lease_lost"
        assert heir.hands_in(taken, "Payments are retried.", artifacts=COMMIT) == "review"
        self.shots(self.visit(f"/tasks/{payments}"), "trial-task")

    def fill_and_clear_the_inbox(self):
        chores = [{"title": f"Tidy shelf {n}", "projectId": "Shop", "columnId": "Todo"} for n in (1, 2, 3)]
        self.first("bulk_create_tasks", tasks=chores)
        for _ in range(2):
            self.first.hands_in(self.first("start_task", projectId="Shop"), "Tidied.", needsReview=True)
        assert self.second("start_task", projectId="Shop")["code"] == "attention_queue_full"
        waiting = self.second.begins("start_task", projectId="Shop", waitSeconds=50)
        expect(self.visit("/inbox").locator("#inbox-meter")).to_contain_text("Full")
        self.shots(self.desk, "trial-full")
        for _ in range(5):
            saved(self.desk, button(self.visit("/inbox").locator(".item:visible"), "Accept").click)
        expect(self.desk.get_by_role("heading", name="Nothing needs you")).to_be_visible()
        assert waiting.result(60)["task"]["title"] == "Tidy shelf 3"

    def invite_and_disconnect(self):
        button(self.visit("/settings/people"), "Invite").click()
        button(self.desk, "Make the link").click()
        link, guest = self.desk.locator("#link").inner_text(), self.new_page()
        self.sign_up(guest, link, "Create account and join", Your_name="Colleague", Email="colleague@example.com")
        expect(titles(guest, "doing")).to_have_text(["Tidy shelf 3"])

        self.visit("/settings/connections").get_by_label("Manage Second agent").click()
        self.shots(self.desk, "trial-connection")
        button(self.desk, "Disconnect").click()
        saved(self.desk, lambda: agree(self.desk))
        expect(titles(guest, "todo")).to_have_text(["Tidy shelf 3"])
        guest.close()

    def restart_back_up_and_restore(self):
        held = self.first("start_task", projectId="Shop")
        assert self.install.down() == 0
        self.install.up(*PUBLIC, port=self.install.port)
        assert self.first.hands_in(held, "Tidied.") == "done"
        backup = self.install.succeeds("backup")
        self.dibs("add", "Added after the backup")
        self.install.succeeds("restore", backup)
        assert "after the backup" not in self.dibs("list")

    def audit(self):
        expect(titles(self.visit("/board"), "done").filter(has_text="Tidy shelf")).to_have_count(3)
        for title in PLAN:
            expect(titles(self.desk, "done").filter(has_text=title)).to_have_count(1)
        expect(titles(self.desk, "doing")).to_have_count(0)
        self.shots(self.desk, "trial-done")
        retried = self.visit("/insights").locator("details", has_text="Attempted more than once").last
        retried.locator("summary").click()
        expect(retried.locator("li")).to_have_count(3)
        for title in ("Fix the basket total", "Retry failed payments", "Tidy shelf 3"):
            expect(retried).to_contain_text(title)
        # Of the ten receipts, one was sent back, and the step's and the last shelf's needed no review.
        expect(self.desk.locator("main")).to_contain_text("confirmed 7 of 10 receipts")
        self.shots(self.desk, "trial-insights")


@pytest.fixture
def trial(tmp_path, new_page, shots):
    with Install(tmp_path, XDG_CONFIG_HOME=str(tmp_path / "config")) as install, start_blocking_portal() as portal:
        yield Trial(install.up(*PUBLIC), portal, new_page, shots)
        portal.call(portal.stop, True)


def test_a_first_week_leaves_nothing_done_twice_or_stuck_in_doing(trial, tmp_path):
    export, checkout = tmp_path / "linear.csv", tmp_path / "docs"
    export.write_text(LINEAR)
    checkout.mkdir()

    trial.start_and_connect()
    trial.import_and_plan(export)
    trial.answer_rework_and_approve()
    trial.run_in_worktrees(checkout)
    trial.race_and_die()
    trial.fill_and_clear_the_inbox()
    trial.invite_and_disconnect()
    trial.restart_back_up_and_restore()
    trial.audit()
