"""Reviewing a diff, in a rush."""

from tests.http.pages.patches.samples import ORDINARY, hand_in
from tests.patches.test_patches import Runner


def test_a_comment_on_a_line_is_kept_through_updates_and_a_reload_and_is_sent_once(rush, team, owner, agent):
    runner = Runner(agent)
    tasks = [hand_in(runner, team.task(title, needsReview=True), ORDINARY) for title in ("First", "Second")]
    rush.open("/inbox", owner)
    rush.click(".line.added", "vat_rate(country)")
    rush.type("What if we ")
    rush.colleague.create_task(title="Meanwhile", needsReview=True)
    rush.type("do not ship there?")
    rush.press("Done", ".comment-done")
    rush.reload()
    rush.press("Send back with 1 comment", ".comment-send")
    rush.link.losses.append("reply")
    rush.press("Send back", ".item-rework button")
    rush.sees("Second", ".item")
    rush.sees("vat_rate(country)", ".item .line")
    rush.rest()
    assert [team.state(task) for task in tasks] == ["todo", "review"]
    note = agent.start_task(id=tasks[0])["briefing"]["reworkNote"]
    assert note == "shop/checkout/basket.py:21\n> rate = vat_rate(country)\nWhat if we do not ship there?"
