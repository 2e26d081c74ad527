from app.notify import audience, channels
from tests.worker import deliver_all


def test_an_agent_that_closes_its_own_questions_makes_a_few_posts(team, owner, agent, browser, endpoint, clock):
    for name in ("slack", "ntfy", "standard"):
        owner.create_webhook(url=f"{endpoint.url}/{name}", format=name)
    lease = {"leaseToken": agent.start_task(id=team.task())["leaseToken"]}

    def arrived():
        deliver_all(team)
        return [len(browser.drain()), *(len(endpoint.drain(f"/{name}")) for name in ("slack", "ntfy", "standard"))]

    for n in range(12):
        asked = agent.request_input(**lease, question=f"Question {n}?")
        deliver_all(team)
        agent.submit_answer(**lease, questionId=asked["questionId"], answer="Never mind")
    assert arrived() == [3, 3, 3, 12]

    agent.request_input(**lease, question="This one stays open?")
    assert arrived() == [0, 0, 0, 1]
    clock.advance(seconds=61)
    assert arrived() == [1, 1, 1, 0]


def test_a_new_channel_is_one_function(team, owner, ask, monkeypatch):
    heard = []
    monkeypatch.setattr(channels, "CHANNELS", [])
    monkeypatch.setattr(audience, "CHANNELS", channels.CHANNELS)

    @channels.channel
    def pager(_sql, announcement):
        heard.append((announcement.notice.text, [who.email for who in announcement.audience]))
        return []

    ask("Which database?")
    deliver_all(team)
    assert heard == [("Which database?", [owner.email])]


def test_an_agent_that_raises_and_withdraws_alerts_makes_a_few_posts(team, owner, agent, endpoint):
    owner.create_webhook(url=f"{endpoint.url}/slack", format="slack")
    runner = {"runnerKey": agent.register_runner(machine="laptop", command="sh")["runnerKey"]}
    for _ in range(8):
        agent.report_fault(runs=[], message="Out of quota.", retrySeconds=1, **runner)
        deliver_all(team)
        agent.report_recovery(**runner)
    assert len(endpoint.drain("/slack")) == 3
