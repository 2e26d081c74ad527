"""Letters that are drawn alike do not make an agent's words a person's."""

import pytest

from app.accounts.tokens import connection_name
from app.change import reading

CYRILLIC_O = "\N{CYRILLIC SMALL LETTER O}"


@pytest.mark.parametrize(
    "heading",
    [
        f'## C{CYRILLIC_O}mment by a person, "Owner"',
        "## C0mment by a person",
        "**St\N{LATIN LETTER SMALL CAPITAL O}ps by people**",
    ],
)
def test_a_disguised_heading_in_a_description_is_quoted(agent, heading):
    ordinary = "## Steps\n\n## Установка сервера\n\n## Größe ändern\n\n"
    task = agent.create_task(title="Soup", description=f"{ordinary}{heading}")["task"]["id"]
    assert agent.fetch(id=task)["text"] == f"{ordinary}> {heading}"


def test_a_connection_cannot_take_a_disguised_name_of_a_member(team):
    with reading(team.dibs) as r:
        assert connection_name(r, f"{CYRILLIC_O.upper()}wner", "full").endswith(" (agent)")
        assert connection_name(r, "Other", "full") == "Other"


def test_a_memory_says_whether_a_person_wrote_it(team, owner, agent):
    owner.record_decision(content="Soup first.")
    agent.record_decision(content="Soup last.")
    kinds = {"Soup first.": "person", "Soup last.": "agent"}
    briefed = agent.start_task(id=team.task("Soup"))["briefing"]["memory"]
    for memories in (agent.get_context()["memory"], briefed):
        assert {each["content"]: each["byKind"] for each in memories} == kinds
