from concurrent.futures import ThreadPoolExecutor

import pytest

from app.checks import verify as checks
from app.checks.verify import judge
from tests.worker import deliver_all

ARTICLE = """<html><head><style>p { content: "styled" }</style><script>let a = "scripted";</script></head>
<body><!-- commented --><p title="titled">It&rsquo;s <em>un</em>likely
   that Q&amp;A ends&nbsp;&mdash; ever.</p><p>Next</p></body></html>"""


@pytest.fixture
def hand_in(team, agent):
    def handing(*verification, outcome="Done."):
        task = team.task(verification=verification)
        run = agent.start_task(id=task)
        assert agent.complete_task(leaseToken=run["leaseToken"], outcome=outcome)["state"] == "verifying"
        return task

    return handing


def test_passing_checks_send_the_task_to_done(team, hand_in, endpoint):
    url = endpoint.page("/a", ARTICLE)
    task = hand_in(
        {"type": "http", "url": url, "status": 200, "contains": "Next"},
        {"type": "citation", "url": url, "quote": "it's unlikely"},
        {"type": "string_check", "contains": "done", "absent": ["TODO"]},
    )
    deliver_all(team)
    assert (team.state(task), team.history(task)[-1]) == ("done", "checked")


def test_a_failed_check_goes_to_review_with_every_result(team, hand_in, endpoint):
    hand_in({"type": "http", "url": endpoint.page("/a", status=500)}, {"type": "string_check", "contains": "done"})
    deliver_all(team)
    (item,) = team.inbox()
    assert [(check["passed"], check["detail"]) for check in item["checks"]] == [
        (False, "It answered 500, not a success."),
        (True, "The receipt says “done”."),
    ]


def test_a_checklist_forces_a_review_though_the_rest_pass(team, hand_in):
    hand_in({"type": "human_checklist", "items": ["Looks right"]}, {"type": "string_check", "contains": "done"})
    deliver_all(team)
    assert team.inbox()[0]["checklist"] == ["Looks right"]


def test_a_check_that_cannot_run_has_failed(team, hand_in, endpoint, configure):
    configure(outbound_allow=[])
    hand_in({"type": "http", "url": endpoint.page("/a")})
    deliver_all(team)
    assert "private address" in team.inbox()[0]["checks"][0]["detail"]
    assert not endpoint.drain("/a")


def test_checks_of_a_task_that_a_person_moved_are_not_run(team, owner, hand_in, endpoint):
    task = hand_in({"type": "http", "url": endpoint.page("/a")})
    owner.move_task(id=task, columnId="Backlog")
    deliver_all(team)
    assert (team.state(task), endpoint.drain("/a")) == ("backlog", [])


def test_a_result_that_comes_after_a_person_stepped_in_changes_nothing(team, owner, hand_in, endpoint):
    task = hand_in({"type": "http", "url": endpoint.hang("/slow")})
    with ThreadPoolExecutor() as pool:
        checking = pool.submit(deliver_all, team)
        endpoint.next("/slow")
        owner.move_task(id=task, columnId="Todo")
        endpoint.released.set()
        checking.result()
    assert team.state(task) == "todo"


@pytest.mark.parametrize(
    ("quote", "passed"),
    [
        ("IT'S unlikely that Q&A ends - ever.", True),
        ("ever. Next", True),
        ("It's likely", False),
        ("styled", False),
        ("scripted", False),
        ("commented", False),
        ("titled", False),
        ("\u200b", False),
    ],
)
def test_a_citation_matches_what_a_reader_sees(endpoint, quote, passed):
    check = {"type": "citation", "url": endpoint.page("/a", ARTICLE), "quote": quote}
    assert judge({}, check)["passed"] is passed


@pytest.mark.parametrize(
    ("page", "detail"),
    [
        ({"body": "Café <b>".encode("latin-1"), "Content_Type": "text/plain; charset=ISO-8859-1"}, "The page says"),
        ({"body": "Café &lt;b&gt;", "status": 404}, "It answered 404"),
        ({"body": "%PDF-1.7 Café <b>"}, "It is a PDF"),
        ({"body": "Café", "Content_Type": "text/html; charset=hex"}, "It names a character set"),
        ({"body": "x" * checks.MAX_BYTES + "Café &lt;b&gt;"}, "The first 2 MB of the page does not say"),
        ({"body": "<a <!<script" * 100_000 + "&#" + "9" * 9000}, "The page does not say"),
        ({"body": "<div>" * 300_000 + "&#" + "9" * 9000 + " Café &lt;b&gt;"}, "The page says"),
        ({"body": "a" + "\u0301\u0316" * 100_000 + " Cafe\u0301 &lt;b&gt;"}, "The page says"),
        ({"body": "a" * 10**6, "Content_Type": "text/html; charset=punycode"}, "It names a character set"),
        ({"status": 302, "Location": "http://a\x00b/"}, "That is not a web address"),
    ],
    ids=range(10),
)
def test_odd_pages_get_a_plain_result(endpoint, page, detail):
    check = {"type": "citation", "url": endpoint.page("/a", **page), "quote": "Café <b>"}
    assert judge({}, check)["detail"].startswith(detail)


@pytest.mark.parametrize(
    ("path", "expects", "passed"),
    [
        ("/moved", {}, True),
        ("/moved", {"status": 301}, True),
        ("/a", {"status": 204}, False),
        ("/gone", {"status": 404}, True),
        ("/a", {"contains": ['title="titled"', "Q&A"]}, True),
        ("/a", {"contains": ["Next", "NEXT"]}, False),
    ],
)
def test_an_http_check_compares_status_and_content(endpoint, path, expects, passed):
    endpoint.page("/moved", status=301, Location=endpoint.page("/a", ARTICLE))
    endpoint.page("/gone", status=404)
    assert judge({}, {"type": "http", "url": endpoint.url + path, **expects})["passed"] is passed


def test_a_string_check_reads_the_receipts_words_and_not_its_field_names():
    receipt = {"outcome": "All tests\npass.", "notDone": ["A todo is left"], "artifacts": [{"kind": "url", "uri": "x"}]}
    check = {"type": "string_check", "contains": ["Tests pass", "outcome"], "absent": ["TODO", "url"]}
    assert judge(receipt, check)["detail"] == "The receipt says “TODO” and does not say “outcome”."


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ('<meta charset="windows-1252"><p>It’s café time'.encode("cp1252"), "text/html"),
        (
            '<META HTTP-EQUIV=Content-Type CONTENT="text/html; charset=latin1">It’s café time'.encode("cp1252"),
            "text/html",
        ),
        ("<p>It’s café time".encode("cp1252"), "text/html; charset=ISO-8859-1"),
        ("<meta charset=koi8-r><p>It’s café time".encode(), "text/html; charset=utf-8"),
        ("<!-- <meta charset=koi8-r> --><p>It’s café time".encode(), "text/html"),
        ("<p>It’s café time".encode("utf-16"), "text/html"),
        ('<p>It’s <a title="a > b" href=x>café</a> <time>ti</time>me'.encode(), "text/html"),
        (
            '<?xml version="1.0" encoding="utf-8"?><html><script src="a"/><p>It’s café time'.encode(),
            "application/xhtml+xml",
        ),
        ("<html><body>One</body></html><p>It’s café time".encode(), "text/html"),
    ],
    ids=range(9),
)
def test_a_citation_is_read_as_a_browser_reads_it(endpoint, body, content_type):
    url = endpoint.page("/a", body, Content_Type=content_type)
    assert judge({}, {"type": "citation", "url": url, "quote": "It's café time"})["passed"]
