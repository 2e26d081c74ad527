"""Names are compared in one way, by operations and imports alike."""

import unicodedata

import pytest

from app.core.names import name_key
from app.db.sql import database
from tests.transfer.moving import imported


def project_of(owner, task):
    return owner.fetch(id=task)["project"]


def test_an_import_tells_apart_what_an_operation_does(owner):
    owner.create_project(name="Maße", needsReview=True)
    owner.create_project(name="Masse")
    imported(owner, "Title,Project\nOne,Maße\nTwo,MASSE\n".encode())
    assert [project_of(owner, task) for task in ("T-1", "T-2")] == ["Maße", "Masse"]


def test_a_file_with_two_spellings_of_a_name_makes_one_project(owner):
    imported(owner, "Title,Project\nOne,İzmir\nTwo,izmir\n".encode())
    assert [project["name"] for project in owner.list_projects()["projects"]] == ["İzmir"]


@pytest.mark.parametrize(
    ("name", "spelling"), [("İzmir", "izmir"), ("ΟΔΟΣ", "οδοσ"), ("Éclair", unicodedata.normalize("NFD", "éclair"))]
)
def test_projects_sprints_columns_and_assignees_answer_to_any_spelling(team, owner, name, spelling):
    team.agent(name)
    ids = {
        "projectId": owner.create_project(name=name)["project"]["id"],
        "sprintId": owner.create_sprint(name=name)["sprint"]["id"],
        "columnId": owner.create_column(name=name, kind="todo")["column"]["id"],
    }
    task = owner.create_task(title="One", assignee=spelling, **dict.fromkeys(ids, spelling))["task"]
    assert {field: task[field] for field in ids} == ids
    assert task["assignee"] == name
    for create, more in (("create_project", {}), ("create_sprint", {}), ("create_column", {"kind": "todo"})):
        assert "already" in getattr(owner.refused, create)(name=spelling, **more)["message"]


def test_no_letter_that_postgres_lowers_has_another_key(services):
    letters = [chr(code) for code in range(1, 0x2200) if unicodedata.category(chr(code)) in ("Lu", "Lt")]
    with database() as sql:
        lowered = sql.values(str, "SELECT lower(letter) FROM unnest(%(letters)s::text[]) letter", letters=letters)
    assert [name_key(letter) for letter in letters] == [name_key(letter) for letter in lowered]


def test_projects_are_listed_in_order_whatever_their_accents(owner):
    for name in ("zulu", "Éclair", "eclair", "Alpha"):
        owner.create_project(name=name)
    names, cursor = [], None
    for _ in range(4):
        listed = owner.list_projects(limit=1, cursor=cursor)
        names, cursor = [*names, listed["projects"][0]["name"]], listed.get("nextCursor")
    assert (names[0], set(names[1:3]), names[3], cursor) == ("Alpha", {"Éclair", "eclair"}, "zulu", None)


@pytest.mark.parametrize("twin", ["Prod\N{ZERO WIDTH SPACE}", "Pr\N{CYRILLIC SMALL LETTER O}d", "Pr0d"])
def test_an_agent_cannot_make_a_look_alike_of_a_project_that_has_rules(owner, agent, twin):
    owner.create_project(name="Prod", needsReview=True)
    agent.create_project(name="Prod 2")
    assert agent.refused.create_project(name=twin)["field"] == "name"
    assert agent.refused.update_project(projectId="Prod 2", name=twin)["field"] == "name"
    assert agent.refused.initialize_board(projects=[{"name": twin}])["code"] == "invalid_input"
    owner.create_project(name=twin)
