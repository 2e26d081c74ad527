"""Odd values in every address, query string, header and form of the site."""

import random
import re
from html import unescape
from itertools import product
from urllib.parse import quote, urlencode

import pytest
from werkzeug.datastructures import ImmutableMultiDict

from app.accounts import devices
from app.http.pages.visitor import cookie_name
from tests.accounts.visiting import Visitor, site
from tests.bad_input.odd import ROUNDS, TEXTS, WORST

HEADERS = ["Referer", "X-Dibs-Page", "Idempotency-Key", "User-Agent", "Accept-Encoding", "Cookie", "Authorization"]
FIELDS = """email password name code next workspace itemId answer endpoint p256dh auth id token client_id grant_type
    refresh_token redirect_uri redirect_uris client_name code_verifier tick untick add remove""".split()  # noqa: SIM905
ENDLESS = ("/live", "/assets/")


def signed_in(shop):
    """On a device of its own, since a form may have signed the last one out."""
    visitor = Visitor()
    visitor.http.set_cookie(cookie_name("localhost"), devices.sign_in(shop.owner.person_id, shop.id))
    return visitor


def crawled(visitor):
    """One page of each shape that links lead to."""
    pages, shapes, waiting = {}, set(), ["/board", "/inbox"]
    while waiting:
        path = waiting.pop()
        shape = re.sub(r"\b[a-z]+_\w+|=[^&]*", "", path)
        if shape not in shapes and not path.startswith(ENDLESS):
            shapes.add(shape)
            pages[path] = visitor.get(path).text
            waiting += map(unescape, re.findall(r'href="(/[^"#]*)', pages[path]))
    return pages


def rules(method):
    return [rule.rule for rule in site().url_map.iter_rules() if method in rule.methods and rule.rule != "/live"]


def filled(rule, value):
    return re.sub(r"<.*?>", lambda _: quote(value, safe="") or "-", rule)


def values(chance):
    return [*WORST, *chance.choices(TEXTS, k=ROUNDS)]


def test_no_address_or_query_causes_a_fault(new_shop, faults, monkeypatch):
    visitor, chance, read = signed_in(new_shop()), random.Random(1), set()

    class Noting(ImmutableMultiDict):
        def __getitem__(self, name):
            read.add(name)
            return super().__getitem__(name)

    monkeypatch.setattr(site().request_class, "parameter_storage_class", Noting)
    pages = crawled(visitor)
    assert len(pages) > 25
    for path in sorted({path.partition("?")[0] for path in pages} | {rule for rule in rules("GET") if "<" not in rule}):
        read.clear()
        visitor.get(f"{path}?q=mark")
        for name in sorted(read):
            for value in values(chance):
                query = urlencode({"q": "mark", name: value})
                faults.check(visitor.get(f"{path}?{query}"), f"GET {path} {name}={value!a}")
    for rule in rules("GET"):
        for value in values(chance) if "<" in rule else ():
            faults.check(visitor.get(filled(rule, value)), f"GET {rule} {value!a}")
    faults.assert_none()


def test_no_form_causes_a_fault(new_shop, faults):
    shop, chance = new_shop(), random.Random(2)
    pages = crawled(signed_in(shop))
    forms = {
        (re.sub(r"T-\d+|\b[a-z]+_\w+", "", action), *fields): (action, fields)
        for page in pages.values()
        for action, fields in shop.forms(page)
    }
    assert len(forms) > 40
    # What takes things away goes last, so that the other forms still have them to work on.
    removes = re.compile("trash|archive|purge|delete|remove|disconnect|role|leave")
    for action, fields in sorted(forms.values(), key=lambda form: (bool(removes.search(form[0])), form[0])):
        visitor = signed_in(shop)
        token = visitor.csrf()
        for name, value in [(name, value) for name in [*fields, "header"] for value in values(chance)]:
            header = {chance.choice(HEADERS): quote(value, safe="/:[ \x00")} if name == "header" else {}
            response = visitor.http.post(action, data=fields | {name: value, "csrf_token": token}, headers=header)
            faults.check(response, f"POST {action} {name} {list(header)} {value!a}")
    faults.assert_none()


@pytest.mark.parametrize("known", [True, False])
def test_no_post_that_matches_no_form_causes_a_fault(new_shop, faults, known):
    shop, chance = new_shop(), random.Random(3)
    for rule in rules("POST"):
        visitor = signed_in(shop) if known and "leave" not in rule else Visitor()
        headers = {"X-CSRFToken": visitor.csrf()}
        for value, named in product(values(chance), [None, shop.spare_task]):
            path = filled(rule, named or value)
            body = dict.fromkeys(chance.sample(FIELDS, chance.choice([0, 8, len(FIELDS)])), value)
            sent = {"data": body} if chance.random() < 0.7 else {"json": chance.choice([body, value, [body]])}
            faults.check(visitor.http.post(path, headers=headers, **sent), f"POST {rule} {value!a:.40} {sent!a}")
    faults.assert_none()


@pytest.mark.parametrize("header", ["Referer", "X-Dibs-Page"])
def test_a_form_from_a_page_with_no_valid_address_still_works(team, owner, header):
    visitor, task = Visitor(owner), team.task()
    sent = {"body": "Hello.", "csrf_token": visitor.csrf()}
    assert visitor.http.post(f"/tasks/{task}/comments", data=sent, headers={header: "http://["}).status_code < 400
