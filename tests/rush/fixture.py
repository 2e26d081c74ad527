"""`rush` uses the pages as they are really used: with 400 ms of latency, every press doubled, a second tab open in
another workspace, and a second person acting at the same time. With BROWSER=webkit it does so in WebKit.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from app.accounts.people import load_person
from app.accounts.workspaces import add_member
from app.change import change
from app.core.workspace_paths import workspace_path
from tests.rush.chromium import Chromium
from tests.rush.slow_link import slow_link
from tests.rush.webkit import webkit
from tests.team import Team

_FIND = """(selector, text) => [...document.querySelectorAll(selector)].find(
    (each) => each.checkVisibility() && `${each.ariaLabel ?? ""} ${each.innerText}`.includes(text))"""
# The middle of the control, once the page is ready and a press there would reach it.
_POINT = f"""(selector, text) => {{
    const control = document.readyState === "complete" && ({_FIND})(selector, text);
    if (!control) return null;
    control.scrollIntoView({{ block: "nearest", inline: "nearest" }});
    const box = control.getBoundingClientRect();
    const point = [box.x + box.width / 2, box.y + box.height / 2];
    return control.contains(document.elementFromPoint(...point)) && point;
}}"""


class Rush:
    def __init__(self, browser, link, team, background):
        self.browser, self.link, self.team = browser, link, team
        self.colleague = team.person("Colleague")
        self.elsewhere = Team("Elsewhere")
        self.elsewhere.task("Not this one")
        self._background = background
        self._acts = []

    def open(self, path, person=None):
        """Opens the page, signed in as `person` if there is one. Their other workspace is then the one last used."""
        if not person:
            self.browser.go_to(self.link.url + path)
            return
        with change(self.elsewhere.dibs) as c:
            add_member(c, load_person(person.person_id), "member")
        self.browser.add_cookies(self.link.url, person.cookies(self.link.url))
        self.browser.go_to(self.link.url + workspace_path(self.team.id, path))
        self.browser.open_behind(self.link.url + workspace_path(self.elsewhere.id, "/board"))
        self.sees("", "html[data-link]")

    def reload(self):
        self.browser.go_to(self.browser.wait_for("() => location.href"))

    def press(self, text, selector="button, summary"):
        """Double-clicks the visible control that holds this text."""
        self.click(selector, text, times=2)

    def click(self, selector, text="", times=1):
        """For what a second click would undo or select, such as a checkbox or a field."""
        point = self.browser.wait_for(_POINT, selector, text)
        self._disturb()
        self.browser.click(*point, times)

    def type(self, text, into=None):
        """Types without waiting for anything, and presses each Enter twice."""
        if into:
            self.click(into)
        self.browser.type(text.replace("\n", "\n\n"))

    def hold(self, modifier, key, times=2):
        self._disturb()
        for _ in range(times):
            self.browser.hold(modifier, key)

    def confirm(self, act):
        """Does `act`, says yes to the question that follows, and returns the question."""
        act()
        question = self.browser.wait_for("() => document.querySelector('.question')?.innerText")
        self.press("", ".question .primary")
        return " ".join(question.split())

    def sees(self, text, selector="body"):
        self.browser.wait_for(f"(...given) => Boolean(({_FIND})(...given))", selector, text)

    def value(self, selector):
        script = "(selector) => document.querySelector(selector) && [document.querySelector(selector).value]"
        return self.browser.wait_for(script, selector)[0]

    def rest(self):
        """Waits until every form has its answer, and checks that none was an error. Then look in the database."""
        self.browser.wait_for("() => !document.querySelector('form[aria-busy]')")
        errors = "() => [[...document.querySelectorAll('.toast.error, .refusal')].map((each) => each.textContent)]"
        assert self.browser.wait_for(errors) == [[]]

    def check_others(self):
        for act in self._acts:
            act.result()
        about_tasks = self.elsewhere.rows("SELECT type FROM events WHERE workspace_id = %(ws)s AND task IS NOT NULL")
        assert [event.type for event in about_tasks] == ["created"]

    def _disturb(self):
        """A change that makes every open page update, and that touches no task."""
        self._acts.append(self._background.submit(self.colleague.record_decision, content=f"Note {len(self._acts)}"))


@pytest.fixture
def rush(request, server, team, tmp_path):
    with ExitStack() as stack:
        link = stack.enter_context(slow_link(server.url))
        if os.environ.get("BROWSER") == "webkit":
            browser = stack.enter_context(webkit(tmp_path, request.node.name))
        else:
            browser = Chromium(request.getfixturevalue("new_page")())
        hurried = Rush(browser, link, team, stack.enter_context(ThreadPoolExecutor(1)))
        yield hurried
        hurried.check_others()
