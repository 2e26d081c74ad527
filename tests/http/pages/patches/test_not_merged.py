"""A Done card says when its code is not on the trunk."""

from tests.http.pages.pages import Plain
from tests.patches.test_patches import Runner


def test_a_done_card_that_proposes_a_step_still_says_not_merged(team, owner, agent, server):
    runner, task = Runner(agent), team.task()
    runner.complete(task, nextStep="Deploy it.")
    assert runner.submit() == "done"
    board, page = (Plain(server, owner).get(path).text for path in ("/board", f"/tasks/{task}"))
    assert "Deploy it." in board and "Not merged" in board
    assert "Approve this step" in page and "It is merged" in page
