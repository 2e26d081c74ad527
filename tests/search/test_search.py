import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.change import change
from app.db import search_index
from app.db.words import words
from tests.team import Team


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


def test_a_word_that_every_task_has_gives_the_newest_in_pages_without_repeats(owner):
    for _ in range(4):
        owner.bulk_create_tasks(tasks=[{"title": "Common chore"}] * 200)
    first = reply = owner.search(query="common", limit=200)
    seen = [result["id"] for result in reply["results"]]
    while "nextCursor" in reply:
        reply = owner.search(query="common", limit=200, cursor=reply["nextCursor"])
        seen += [result["id"] for result in reply["results"]]
    assert first["results"][0]["id"] == "T-800"
    assert len(seen) == len(set(seen)) >= 300
    assert "Add a word" in reply["cut"]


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
