"""Stopping and pausing, in a rush."""


def test_a_doubled_stop_ends_only_the_run_that_was_seen(rush, team, owner, agent, rival):
    task = team.task()
    agent.start_task()
    rush.open("/agents", owner)
    rush.click(".at-work .button", "Stop")
    rush.type("Wrong branch", into="dialog[open] [name=reason]")
    rush.link.losses.append("reply")
    rush.press("Start again")
    rush.sees("The next run is told why")
    assert rival.start_task()["briefing"]["stops"][0]["reason"] == "Wrong branch"
    rush.click("#summary .button", "Pause everything")
    rush.press("Pause", "dialog[open] form .button")
    rush.sees("Nothing starts or lands", "#paused")
    rush.rest()
    assert team.state(task) == "doing" and len(owner.list_runners()["pauses"]) == 1
