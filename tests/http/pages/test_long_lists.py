"""A list that a page cuts short leads on to the rest."""

import re
from html import unescape

from tests.accounts.visiting import Visitor


def follow(visitor, page, words):
    return visitor.get(unescape(re.search(f'href="([^"#]*)[^"]*">{words}<', page)[1])).text


def test_a_task_counts_all_its_subtasks_and_leads_to_the_rest(team, owner):
    parent, visitor = team.task("Parent"), Visitor(owner)
    steps = [{"title": f"Step {n}.", "parentId": parent, "columnId": "Done" if n < 100 else "Todo"} for n in range(120)]
    owner.bulk_create_tasks(tasks=steps)
    page = visitor.get(f"/tasks/{parent}").text
    assert "100 of 120 finished" in page
    rest = follow(visitor, page, "Show more")
    assert "Step 119." in rest and "Show more" not in rest


def test_a_task_leads_to_all_that_need_it(team, owner):
    blocker, visitor = team.task("Blocker"), Visitor(owner)
    owner.bulk_create_tasks(tasks=[{"title": f"Step {n}.", "dependsOn": [blocker]} for n in range(101)])
    assert "Step 100." in follow(visitor, visitor.get(f"/tasks/{blocker}").text, "Show more")


def test_a_task_leads_to_its_earliest_logged_time(team, owner):
    task, visitor = team.task(), Visitor(owner)
    first, *_ = (owner.log_time(id=task, minutes=1)["timeLog"]["id"] for _ in range(51))
    assert f'id="{first}"' in follow(visitor, visitor.get(f"/tasks/{task}").text, "Show earlier time")


def test_the_tabs_lead_to_every_sprint(owner):
    visitor, names = Visitor(owner), {f"Round {n}." for n in range(52)}
    for name in names:
        owner.create_sprint(name=name)
    first = visitor.get("/sprints").text
    assert set(re.findall(r"Round \d+\.", first + follow(visitor, first, "More sprints"))) == names


def test_the_last_page_of_a_search_says_so(owner):
    visitor = Visitor(owner)
    owner.bulk_create_tasks(tasks=[{"title": "An otter"}] * 31)
    first = visitor.get("/search?q=otter").text
    last = visitor.get(unescape(re.search('href="(/search[^"]*cursor[^"]*)"', first)[1])).text
    assert ["These are the last results" in page for page in (first, last)] == [False, True]
    assert re.findall(r'id="found-([^"]*)"', last) == ["T-1"]
