import random
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.change import change, reading
from app.db import search_index
from app.db.words import words
from app.http.pages.board.choices import choices
from app.search import matching, ranking
from tests.team import Team
from tests.worker import deliver_all


def found(client, query, **more):
    return [result["id"] for result in client.search(query=query, **more)["results"]]


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("Refund the invoice", "INVO"),
        ("Refund the invoice", "invoices"),
        ("Refund the invoice", "how do we refund an invoice?"),
        ("Café résumé", "cafe resume"),
        ("Cafe resume", "café"),
        ("Cafe\u0301 menu", "café"),
        ("Straße in Łódź", "strasse lodz"),
        ("修复登录页面的错误", "登录"),
        ("修复登录页面的错误", "登录页面"),
        ("修复登录页面的错误", "误"),
        ("ログイン画面のOAuthを直す", "oauth 画面"),
        ("로그인화면을 고치기", "화면"),
        ("แก้ไขหน้าเข้าสู่ระบบ", "ระบบ"),
        ("हिन्दी अनुवाद", "अनुवाद"),
        ("Ошибка входа", "ОШИБ"),
        ("Split src/billing/tax_rules.py", "tax_rules"),
        ("Mail owner@example.com", "example.com"),
        ("It's 100% (done) & more", "it's & (done | !"),
        ("Fix SaleBanner", "banner"),
        ("Fix SaleBanner", "salebanner"),
        ("Handle HTTPServerError", "ServerError"),
        ("Fix größeÄndern", "andern"),
        ("Use sha256", "256"),
        ("Release v2.10.1", "2.10.1"),
        ("Release v2.10.1", "2.10"),
        ("Release 2.10.1.", "release v2.10.1"),
        ("To be or not to be", "to be"),
    ],
)
def test_finds(team, agent, title, query):
    task = team.task(title)
    team.task("Something else, 别的东西")
    assert found(agent, query) == [task]


def test_an_id_comes_first_in_any_spelling(team, agent):
    task = team.task("Plain")
    team.task("Follow T-1, part 1")
    assert [found(agent, spelling)[0] for spelling in ("T-1", "t-1", "#1", "1")] == [task] * 4


def test_a_source_key_is_found_whole(team, agent):
    keys = {team.task("Imported"): key for key in ("ENG-4", "ENG-42", "IT-4")}
    with change(team.dibs) as c:
        search_index.index_many(c, [("task", task, int(task[2:]), f"Imported {key}", "") for task, key in keys.items()])
    assert [found(agent, key) for key in keys.values()] == [[task] for task in keys]


def test_finds_briefs_comments_receipts_and_memory_and_says_where(team, agent):
    task = team.task("Plain", doneCheck="The aardvark sleeps")
    agent.add_comment(id=task, body="Words before. " * 30 + "Mind the badger.")
    agent.complete_task(leaseToken=agent.start_task()["leaseToken"], outcome="Fine", unknowns=["The capybara"])
    memory = agent.record_decision(content="Feed the dingo daily")["memoryId"]
    for word, where in {"aardvark": "description", "badger": "comment", "capybara": "receipt"}.items():
        (result,) = agent.search(query=word)["results"]
        assert (result["id"], result["title"], result["foundIn"]) == (task, "Plain", where)
        assert word in result["excerpt"]
        assert result["url"].endswith(f"/tasks/{task}")
    assert found(agent, "dingo") == [memory]
    assert agent.fetch(id=memory)["text"] == "Feed the dingo daily"


def test_titles_come_before_bodies_and_a_task_comes_once(team, agent):
    exact, titled = team.task("Login"), team.task("Fix login", description="login")
    mentioned = team.task("Other", description="See login")
    agent.add_comment(id=titled, body="login again")
    assert found(agent, "login") == [exact, titled, mentioned]


def test_follows_edits_and_shows_the_archive_but_no_trash(team, owner):
    task = team.task("Walrus")
    owner.update_task(id=task, title="Narwhal")
    assert (found(owner, "walrus"), found(owner, "narwhal")) == ([], [task])
    owner.archive_task(id=task)
    assert owner.search(query="narwhal")["results"][0]["archived"]
    owner.trash_task(id=task)
    assert found(owner, "narwhal") == found(owner, task) == []
    owner.restore_task(id=task)
    assert found(owner, "narwhal") == [task]


def test_never_crosses_workspaces(team, agent):
    team.task("Secret plan")
    memory = agent.record_decision(content="Secret plan")["memoryId"]
    stranger = Team()
    stranger.task("Their own")
    assert found(stranger.owner, "secret") == stranger.owner.get_context(query="secret")["memory"] == []
    assert stranger.owner.refused.fetch(id=memory)["code"] == "not_found"


def test_narrows_to_a_project(team, owner):
    owner.create_project(name="Web")
    inside = team.task("Otter", projectId="Web")
    team.task("Otter")
    assert found(owner, "otter", projectId="web") == [inside]


def every_page(client, query, limit, **more):
    reply = client.search(query=query, limit=limit, **more)
    seen = [result["id"] for result in reply["results"]]
    while "nextCursor" in reply:
        assert "lastPage" not in reply
        reply = client.search(query=query, limit=limit, cursor=reply["nextCursor"], **more)
        assert reply["results"] and ("nextCursor" in reply or reply["lastPage"])
        seen += [result["id"] for result in reply["results"]]
    return seen


def test_paging_reaches_every_match_once_newest_first(owner):
    for _ in range(6):
        owner.bulk_create_tasks(tasks=[{"title": "Common chore"}] * 200)
    assert every_page(owner, "common", 200) == [f"T-{n}" for n in range(1200, 0, -1)]


def test_tasks_with_hundreds_of_matching_comments_hide_no_other(team, owner):
    tasks = [team.task("Plain", description=text) for text in ("", "", "A walrus", "A walrus")]
    with change(team.dibs) as c:
        search_index.index_many(c, [("comment", f"c_{n}", 1 + n % 2, "", "walrus") for n in range(800)])
    assert every_page(owner, "walrus", 1) == tasks[::-1]


@pytest.mark.parametrize("few", [2, 6, 300])
def test_every_way_to_the_matches_gives_the_same_complete_pages(team, owner, monkeypatch, few):
    for name, value in {"_FEW": few, "_NEWEST": 7, "_MANY": 9}.items():
        monkeypatch.setattr(matching, name, value)
    monkeypatch.setattr(ranking, "BATCH", 4)
    chance, animals = random.Random(0), ["otter", "badger", "heron"]
    owner.create_project(name="Web")
    texts = {}
    for _ in range(40):
        title, description, comment = (chance.choice([*animals, "plain"]) for _ in range(3))
        fields = {"columnId": chance.choice(["Todo", "Done"]), "projectId": chance.choice(["Web", None])}
        task = team.task(chance.choice([title, f"An {title}"]), description=description, **fields)
        owner.add_comment(id=task, body=comment)
        texts[task] = {title, description, comment, fields["projectId"]}
    texts |= {owner.record_decision(content=f"An otter, {n}")["memoryId"]: {"otter", "Web"} for n in range(3)}
    for query, project in product(["otter", "otter heron"], [None, "Web"]):
        expected = [id for id, has in texts.items() if {*query.split(), *filter(None, [project])} <= has]
        whole = found(owner, query, limit=200, projectId=project)
        assert sorted(whole) == sorted(expected)
        assert every_page(owner, query, 3, projectId=project) == whole


def test_a_new_task_does_not_shift_the_next_page(team, owner):
    tasks = [team.task("An otter") for _ in range(4)]
    cursor = owner.search(query="otter", limit=2)["nextCursor"]
    team.task("An otter")
    assert found(owner, "otter", cursor=cursor) == [tasks[1], tasks[0]]


def test_a_version_matches_no_other(team, owner):
    tasks = [team.task(f"Release {version}") for version in ("v2.10.1", "1.10.2", "2.1.10")]
    assert (found(owner, "2.10.1"), found(owner, "2.1")) == ([tasks[0]], [tasks[2]])


def test_every_word_of_a_long_query_counts(team, owner):
    many = " ".join(f"word{letter}" for letter in "abcdefghijklmnopqrst")
    task = team.task(many)
    assert (found(owner, many), found(owner, f"{many} missing")) == ([task], [])


def say_much(team, agent):
    """The task, and where each word is."""
    task = team.task("Plain")
    lease = {"leaseToken": agent.start_task(id=task)["leaseToken"]}
    agent.report_progress(**lease, note="Found the aardvark")
    agent.report_progress(**lease, note="Nearly there")
    asked = agent.request_input(**lease, question="Feed the badger?", options=["A capybara"])
    team.owner.resolve_item(itemId=asked["questionId"], answer="Only the dingo")
    agent.release_task(**lease, note="Mind the emu")
    agent.refused.complete_task(**lease, outcome="Late, with a ferret")
    notes = dict.fromkeys(["aardvark", "emu"], "note")
    return task, notes | {"badger": "question", "capybara": "question", "dingo": "answer", "ferret": "receipt"}


def assert_finds(client, task, places):
    for word, where in places.items():
        (result,) = client.search(query=word)["results"]
        assert (result["id"], result["foundIn"], word in result["excerpt"]) == (task, where, True)


def test_finds_notes_questions_answers_and_late_receipts(team, agent):
    assert_finds(agent, *say_much(team, agent))


def test_a_reindex_job_rebuilds_everything(team, agent):
    task, places = say_much(team, agent)
    memory = agent.record_decision(content="Use the SaleBanner")["memoryId"]
    with change(team.dibs) as c:
        c.defer("DELETE FROM search_texts WHERE workspace_id = %(ws)s")
        c.send("reindex")
    deliver_all(team)
    assert_finds(agent, task, places)
    assert found(agent, "banner") == [memory]


def test_finds_the_last_word_of_a_very_long_receipt(team, agent):
    task = team.task("Plain")
    claims = [" ".join(f"w{line}x{n}y" for n in range(400)) for line in range(200)]
    lease = agent.start_task(id=task)["leaseToken"]
    agent.complete_task(leaseToken=lease, outcome="An aardvark", claims=claims, unknowns=["A zebra"])
    assert_finds(agent, task, {"zebra": "receipt"})
    assert found(agent, "aardvark zebra") == [task]


def test_a_long_description_that_is_replaced_is_forgotten_whole(team, owner):
    task = team.task("Big", description=" ".join(f"w{n}x" for n in range(6000)) + " zebra")
    assert found(owner, "zebra") == [task]
    owner.update_task(id=task, description="Short")
    assert found(owner, "zebra") == []


def test_the_label_menu_has_every_label_outside_the_trash(team, owner):
    def offered():
        with reading(team.dibs) as r:
            return [label for label, _ in choices(r).labels]

    old = team.task(labels=["Éclair", "zulu"])
    many = [f"label {n:03}" for n in range(250)]
    owner.bulk_create_tasks(tasks=[{"title": "A task", "labels": many[n::5]} for n in range(5)])
    with change(team.dibs) as c:
        c.workspace.last_task += 2000
    assert offered() == ["Éclair", *many, "zulu"]
    owner.update_task(id=old, labels=["zebra"])
    assert offered() == [*many, "zebra"]
    owner.trash_task(id=old)
    assert offered() == many


def test_a_title_given_in_full_comes_first_behind_any_number_of_newer_matches(team, owner):
    owner.bulk_create_tasks(tasks=[{"title": "Common chore"}] * 200)
    owner.bulk_create_tasks(tasks=[{"title": "Common chore"}] * 200)
    wanted = team.task("Chore")
    owner.bulk_create_tasks(tasks=[{"title": "Common chore"}] * 200)
    assert found(owner, "chore")[:2] == [wanted, "T-601"]


@pytest.mark.parametrize(
    "description",
    [
        "x" * 99_000,
        "\ufdfa" * 99_000,
        "".join(chr(0x20000 + (n * n + n // 7919) % 40_000) for n in range(99_000)),
        " ".join(f"{n:x}" for n in range(20_000)),
    ],
    ids=["one word", "expanding", "distinct pairs", "distinct words"],
)
def test_the_longest_text_is_indexed(team, owner, description):
    task = team.task("Big", description=f"zebra {description}")
    assert found(owner, "zebra") == [task]


def test_any_text_can_be_indexed_and_found_by_itself(team, owner):
    @settings(max_examples=60)
    @given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"), max_size=30))
    def check(text):
        task = team.task(f"\\'{text}:*")
        owner.record_decision(content=f"\\'{text}")
        owner.get_context(id=task)
        assert (task in found(owner, f"\\'{text}:*", limit=200)) == bool(words(text))

    check()
