"""Moves and bulk edits, in a rush. Each is checked in the database."""

from tests.steps import start


def moves(owner, task):
    return [event["to"] for event in owner.get_task_history(id=task)["events"] if event["type"] == "moved"]


def test_a_move_is_made_once_though_its_reply_is_lost_and_can_be_undone(rush, team, owner, agent):
    team.task("First", columnId="Backlog")
    rush.open("/board", owner)
    rush.link.losses.append("reply")
    rush.type("j")
    rush.hold("Shift", "L")
    rush.sees("Moved T-1 to Doing.", ".toast")
    rush.press("Undo")
    rush.sees("First", "#cards-backlog")
    rush.type("jm")
    assert "Lets agents start T-1 First" in rush.confirm(lambda: rush.press("Todo", "#move-card button"))
    rush.sees("Moved T-1 to Todo.", ".toast")
    rush.rest()
    assert moves(owner, "T-1") == ["Doing", "Backlog", "Todo"]


def test_a_bulk_edit_ends_only_the_runs_that_it_named(rush, team, owner, agent):
    start(agent, team.task("Held"))
    team.task("Free"), team.task("Not selected")
    rush.open("/list", owner)
    rush.click("#pick-T-1")
    rush.click("#pick-T-2")
    rush.type("later", into="#bulk-addLabel")
    assert "Overrides the run of Claude Code" in rush.confirm(lambda: rush.press("Apply", ".selection-bar button"))
    rush.sees("Changed 2 tasks.", ".toast")
    rush.click("#pick-T-1")
    rush.click("#pick-T-2")
    assert "Ends the run of Claude Code T-1 Held" in rush.confirm(lambda: rush.press("Archive"))
    rush.sees("Archived 2 tasks.", ".toast")
    rush.rest()
    assert [team.history(task)[-2:] for task in ("T-1", "T-2")] == [["updated", "archived"]] * 2
    assert team.history("T-3") == ["created"]
