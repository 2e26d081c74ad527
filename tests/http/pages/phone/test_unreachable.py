"""The offline copy stands in when the network is up and Dibs is not."""

from playwright.sync_api import expect

from tests.http.pages.inbox_items import QUESTION, ask
from tests.http.pages.phone.test_phone import Phone
from tests.rush.slow_link import slow_link


def test_a_proxys_503_and_a_hanging_server_both_show_the_copy(new_page, server, team, owner, agent):
    ask(team, agent, "Which region?")
    _, question = ask(team, agent)
    with slow_link(server.url) as link:
        page = Phone(owner.sign_in(new_page(phone=True, service_workers="allow"), link), link, "/inbox").page
        for outage in ("unavailable", "hanging"):
            link.outage = outage
            page.goto(f"{link.url}/inbox/{question}")
            expect(page.get_by_text("Last updated")).to_be_visible()
            expect(page.locator("#inbox > .item:not([hidden])")).to_contain_text(QUESTION)
