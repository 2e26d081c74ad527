from tests.runners.test_pausing import register
from tests.worker import deliver_all


def test_a_runners_fault_is_pushed_and_mailed_once(team, agent, browser, mailbox, clock):
    _, key = register(agent)
    for _ in range(2):
        agent.report_fault(runnerKey=key, runs=[], message="Out of quota.", retrySeconds=5)
        deliver_all(team)
        clock.advance(minutes=21)
        deliver_all(team)
    (push,), (mail,) = browser.drain(), mailbox.drain()
    assert (push["title"], push["body"]) == ("The runner claude on laptop cannot do its work", "Out of quota.")
    assert "taskId" not in push and push["title"] in mail["Subject"]
