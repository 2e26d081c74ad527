"""A form that is sent again gets the reply of its first sending."""

from concurrent.futures import ThreadPoolExecutor

import requests

from app.accounts import devices, links, pairing
from tests.accounts.visiting import PASSWORD, Visitor, path_of, shown, works
from tests.http.pages.pages import Plain

TOKENS = "/settings/connections/tokens"


def test_presses_that_arrive_together_show_one_token(server, owner):
    browser = Plain(server, owner)
    form = browser.form("/settings/connections", TOKENS) | {"name": "Script"}
    with ThreadPoolExecutor() as pool:
        (token,) = {shown(reply, "token") for reply in pool.map(lambda _: browser.post(TOKENS, form), range(3))}
    assert works(token)


def test_a_second_press_signs_in_as_the_first_did(server, owner):
    code = pairing.new_code(devices.visit_of(owner.secret))
    presses = [
        lambda: ("/pair", {"code": code}),
        lambda: (path_of(links.sign_in_link(owner.person_id)), {}),
        lambda: (path_of(links.reset_link(owner.person_id)), {"password": PASSWORD}),
    ]
    for press in presses:
        path, typed = press()
        with requests.Session() as browser:
            page = browser.get(server.url + path).text
            form = typed | {name: Plain.field(page, name) for name in ("csrf_token", "form_key")}
            landed = [browser.post(server.url + path, form) for _ in range(2)]
        assert [(reply.status_code, "account-menu" in reply.text) for reply in landed] == [(200, True)] * 2, path


def test_a_reply_is_repeated_only_to_its_browser_and_not_after_signing_out(owner):
    visitor, stranger = Visitor(owner), Visitor()
    form = {"name": "Script", "scope": "read", "form_key": "as drawn", "csrf_token": visitor.csrf()}
    token = shown(visitor.post(TOKENS, **form), "token")
    assert token in visitor.post(TOKENS, **form).text
    stranger.csrf()
    assert token not in stranger.post(TOKENS, **form).text
    visitor.post("/sign-out")
    visitor.csrf()
    assert token not in visitor.post(TOKENS, **form).text


def test_a_refused_form_is_tried_afresh(team, owner):
    visitor = Visitor(owner)
    assert visitor.post("/tasks/T-1/comments", body="Hello", form_key="as drawn").status_code == 404
    team.task()
    assert visitor.post("/tasks/T-1/comments", body="Hello", form_key="as drawn").status_code == 303
