"""What the tests of the board's pages share."""

import re
from html.parser import HTMLParser

import requests
from playwright.sync_api import expect

from tests.worker import eventually


def opened(new_page, server, person, path, **options):
    """The page, once it is listening for changes."""
    page = person.sign_in(new_page(**options), server)
    page.goto(server.url + path)
    if options.get("javascript", True):
        expect(page.locator("html")).to_have_attribute("data-link", "stream")
    return page


def pause_clock(page):
    """A timer that began on the real clock would still fire, so this first waits until no press is being delayed."""
    expect(page.locator(".arriving, .unread, .verdict-moved")).to_have_count(0)
    page.clock.install()
    page.clock.pause_at("2100-01-01")


def wait_with_clock(page, locator):
    """For a page whose clock is paused. A refresh that follows another waits on a timer, so the clock creeps on."""
    eventually(lambda: locator.is_visible() or page.clock.run_for(20))


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def question(page):
    return page.get_by_role("alertdialog")


def agree(page):
    question(page).get_by_role("button").last.click()


def titles(page, column):
    return page.locator(f"#cards-{column} .card-title")


def toast(page):
    return page.locator(".toast").last


def order(owner, column):
    return [task["id"] for task in owner.list_tasks(columnId=column)["tasks"]]


def saved(page, act):
    """Does `act`, and waits until the server has answered the form that it sends."""
    with page.expect_response(lambda response: response.request.method == "POST"):
        act()


class _Forms(HTMLParser):
    def __init__(self):
        super().__init__()
        self.found, self.open = [], None

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.found.append((attrs.get("action"), {}))
        elif tag in ("select", "textarea"):
            self.open = attrs.get("name")
        elif tag == "option" and "selected" in attrs:
            self.add(self.open, attrs["value"])
        elif tag == "input" and (attrs.get("type") not in ("checkbox", "radio") or "checked" in attrs):
            self.add(attrs.get("name"), attrs.get("value", ""))

    def handle_data(self, data):
        if self.lasttag == "textarea" and self.open:
            self.add(self.open, data[1:].replace("\n", "\r\n"))

    def handle_endtag(self, tag):
        self.open = None if tag in ("select", "textarea") else self.open

    def add(self, name, value):
        if name and self.found:
            self.found[-1][1].setdefault(name, []).append(value)


class Plain:
    """A browser with no JavaScript, for tests of what the server makes of a form."""

    def __init__(self, server, person):
        self.url = server.url
        self.session = requests.Session()
        self.session.cookies.update(person.cookies(server.url))
        self.token = self.field(self.get("/list").text, "csrf_token")

    def get(self, path, **options):
        return self.session.get(self.url + path, timeout=30, **options)

    def post(self, path, fields=(), **options):
        return self.session.post(self.url + path, {"csrf_token": self.token, **dict(fields)}, timeout=30, **options)

    def edit(self, task, page, **fields):
        """Sends the task's editor as it was drawn on `page`."""
        return self.post(f"/tasks/{task}/edit", fields | {f"was.{n}": self.field(page, f"was.{n}") for n in fields})

    def form(self, path, action, holding="csrf_token"):
        """The fields of the page's form for that action, as a browser would send it untouched."""
        forms = _Forms()
        forms.feed(self.get(path).text)
        return next(fields for to, fields in forms.found if to == action and holding in fields)

    @staticmethod
    def field(page, name):
        return re.search(f'name="{name}" value="([^"]*)"', page)[1]
