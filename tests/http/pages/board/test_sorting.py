"""The orders of the list page."""

import random
import re

import pytest

from app.change import reading
from app.http.pages.board.filters import filtered
from app.http.pages.board.sorting import sorted_cards
from tests.http.pages.pages import Plain

PRIORITIES = ["urgent", "high", "medium", "low", None]
DAYS = ["2030-01-01", "2030-01-02", None]


@pytest.mark.parametrize(("sort", "field", "values"), [("priority", "priority", PRIORITIES), ("due", "dueAt", DAYS)])
def test_pages_of_any_size_put_open_tasks_first_and_the_most_pressing_on_top(owner, sort, field, values):
    dice = random.Random(1)
    tasks = [{"title": "A", "columnId": dice.choice(["Todo", "Done"]), field: dice.choice(values)} for _ in range(30)]
    owner.bulk_create_tasks(tasks=tasks)
    rank = {n: (task["columnId"] == "Done", values.index(task[field]), -n) for n, task in enumerate(tasks, 1)}
    with reading(owner.caller) as r:
        where, params = filtered(r, {})
        for size in (1, 4, 7, 50):
            pages = [sorted_cards(r, where, sort, skip, size, **params) for skip in range(0, 35, size)]
            assert [card.number for page in pages for card in page] == sorted(rank, key=rank.get)


def test_accented_names_sort_among_their_letter(team, owner, server):
    team.task()
    for name in ("Zulu", "Éclair", "delta"):
        owner.create_project(name=f"{name} project")
        team.person(f"{name} person")
    browser = Plain(server, owner)
    pages = {"project": ("/list", "/projects", "/agents", "/digest"), "person": ("/list", "/settings/people")}
    for kind, paths in pages.items():
        for path in paths:
            shown = re.findall(f"(Zulu|Éclair|delta) {kind}", browser.get(path).text)
            assert list(dict.fromkeys(shown)) == ["delta", "Éclair", "Zulu"], path
