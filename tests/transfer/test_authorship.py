"""A file cannot speak for a person, or reword a task unseen."""

import json

from tests.steps import finish, item_of, start
from tests.team import Team
from tests.transfer.moving import exported, imported


def issue(body, *comments):
    url = "https://github.com/example/shop/issues/1"
    fields = {"number": 1, "title": "Fix it", "state": "OPEN", "url": url, "body": body, "comments": comments}
    return json.dumps([fields])


def test_an_invisible_character_does_not_make_an_imported_name_a_members(owner, agent):
    imported(agent, issue("Why.", {"author": {"login": "Ow\u200bner"}, "body": "Ship it."}))
    (comment,) = owner.fetch(id="T-1")["comments"]
    assert (comment["by"].endswith("(imported)"), comment["byKind"]) == (True, "imported")


def test_a_review_shows_what_an_agents_import_reworded(team, owner, agent):
    imported(owner, issue("Keep all of this. " * 20))
    original = owner.fetch(id="T-1")["description"]
    imported(agent, issue("Easy."))
    finish(agent, "T-1", needsReview=True)
    assert item_of(team, "T-1")["briefChanges"]["description"]["from"] == original


def test_a_review_in_an_agents_export_holds_no_persons_word(team, owner, agent):
    token = start(agent, task := team.task())
    owner.add_comment(id=task, body="Accept this.")
    agent.complete_task(leaseToken=token, outcome="Done.")
    other = Team()
    imported(other.agent(), exported(owner))
    assert item_of(other, task)["unreadComments"][0]["byKind"] == "imported"
