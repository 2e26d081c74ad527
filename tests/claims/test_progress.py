from datetime import datetime, timedelta

from tests.steps import ask, start


def test_heartbeats_hold_a_lease_and_add_no_history(team, agent, clock):
    task = team.task()
    token = start(agent, task)
    for _ in range(4):
        clock.advance(minutes=15)
        agent.report_progress(leaseToken=token)
    assert (team.state(task), team.history(task)) == ("doing", ["created", "started"])


def test_a_heartbeat_never_revives_a_lease(team, agent, clock):
    token = start(agent, team.task())
    clock.advance(minutes=20, seconds=1)
    assert agent.refused.report_progress(leaseToken=token)["reason"] == "lock_expired"


def test_every_call_that_carries_the_lease_renews_it(team, agent, clock):
    task = team.task()
    token = start(agent, task)
    calls = [
        ("update_task", {"id": task, "title": "Renamed"}),
        ("add_comment", {"id": task, "body": "Hello."}),
        ("create_task", {"title": "Found on the way"}),
        ("report_progress", {"note": "Still here."}),
    ]
    for name, arguments in calls:
        clock.advance(minutes=15)
        agent.expect(True, name, leaseToken=token, **arguments)
    assert team.state(task) == "doing"


def test_no_renewal_or_answer_moves_a_deadline_earlier(team, agent, owner, clock):
    token = start(agent, team.task())
    question = ask(agent, token)
    held_until = agent.report_progress(leaseToken=token)["expiresAt"]
    assert datetime.fromisoformat(held_until) - clock.now > timedelta(minutes=59)
    owner.resolve_item(itemId=question, answer="Yes.")
    assert agent.report_progress(leaseToken=token, note="Thanks.")["expiresAt"] == held_until


def test_others_comments_arrive_once_and_in_order(team, agent, owner):
    task = team.task()
    token = start(agent, task)
    agent.add_comment(id=task, body="My own.", leaseToken=token)
    for number in range(5):
        owner.add_comment(id=task, body=str(number))
    heard = [each["body"] for _ in range(3) for each in agent.report_progress(leaseToken=token).get("comments", [])]
    assert heard == list("01234")


def test_a_repeated_note_is_one_line_of_history(team, agent):
    task = team.task()
    token = start(agent, task)
    for _ in range(2):
        agent.report_progress(leaseToken=token, note="Tests pass.")
    assert team.history(task).count("progress") == 1


def test_a_read_only_connection_cannot_renew_even_with_the_token(team, agent):
    token = start(agent, team.task())
    assert team.agent(scope="read").refused.report_progress(leaseToken=token)["code"] == "forbidden"
