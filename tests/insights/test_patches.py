"""What Insights says of patches."""

import pytest

from app.change import change
from app.db.events import EventType
from tests.http.pages.pages import opened
from tests.patches.test_patches import FAILED, Runner
from tests.steps import item_of


def test_time_to_trunk_runs_from_todo_and_each_patch_is_sent_back_once_at_most(
    team, owner, agent, clock, server, new_page, shots
):
    runner, task = Runner(agent), team.task(columnId="Backlog", needsReview=True)
    clock.advance(hours=5)
    owner.move_task(id=task, columnId="Todo")
    clock.advance(hours=1)
    runner.finish(task, checks=FAILED)
    runner.finish(task, checks=FAILED)
    runner.finish(task)
    owner.resolve_item(itemId=item_of(team, task)["id"], verdict="rework", note="Again.")
    runner.finish(task)
    owner.resolve_item(itemId=item_of(team, task)["id"], verdict="accept")
    clock.advance(hours=1)
    owner.mark_merged(id=task)
    runner.finish(team.task())
    with change(team.dibs) as c:
        c.event(EventType.CONFLICTED, 2, runId=runner.run, paths=["menu"], times=1)

    assert owner.get_insights()["patches"] == {
        "count": 5,
        "merged": 1,
        "medianToTrunk": pytest.approx(7200, abs=120),
        "sentBack": {"check": 2, "conflict": 1, "person": 1},
    }
    assert owner.get_insights()["receipts"]["rejected"] == 3
    page = opened(new_page, server, owner, "/insights")
    assert "40%" in page.locator("#patches").inner_text()
    shots(page, "insights-patches")
