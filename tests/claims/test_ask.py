import pytest

from tests.steps import ask, item_of, review, start


def test_repeating_the_question_polls_it(team, agent, owner):
    task = team.task()
    question = {"leaseToken": start(agent, task), "question": "Red or blue?", "options": ["Red", "Blue"]}
    asked = agent.request_input(**question)
    assert (asked["answered"], agent.request_input(**question)["questionId"]) == (False, asked["questionId"])
    assert (team.state(task), item_of(team, task)["options"]) == ("waiting", ["Red", "Blue"])
    owner.resolve_item(itemId=asked["questionId"], answer="Green, in fact.")
    answered = agent.request_input(**question)
    assert (answered["answered"], answered["answer"], answered["by"]) == (True, "Green, in fact.", owner.name)
    assert team.state(task) == "doing"


def test_a_run_may_have_three_open(team, agent, owner):
    task = team.task()
    token = start(agent, task)
    questions = [ask(agent, token, f"Question {number}?") for number in range(3)]
    assert agent.refused.request_input(leaseToken=token, question="A fourth?")["field"] == "question"
    owner.resolve_item(itemId=questions[0], answer="Yes.")
    assert team.state(task) == "waiting"
    ask(agent, token, "A fourth?")


@pytest.mark.parametrize(("field", "value"), [("question", "?" * 501), ("options", list("abcdefghijk"))])
def test_questions_are_short(team, agent, field, value):
    arguments = {"leaseToken": start(agent, team.task()), "question": "Which?", field: value}
    assert agent.refused.request_input(**arguments)["field"] == field


def test_a_question_outlives_its_run_and_the_answer_reaches_the_next(team, agent, rival, owner, clock):
    task = team.task(priority="low")
    question = ask(agent, start(agent, task))
    clock.advance(minutes=61)
    assert rival.refused.start_task(id=task)["state"] == "waiting"
    assert agent.get_my_work()["waitingOnPeople"][0]["questionId"] == question
    team.task(priority="urgent")
    owner.resolve_item(itemId=question, answer="The first.")
    assert agent.get_my_work()["followUps"][0]["answers"][0]["answer"] == "The first."
    run = rival.start_task()
    assert (run["task"]["id"], run["briefing"]["answers"][0]["answer"]) == (task, "The first.")
    assert rival.complete_task(leaseToken=run["leaseToken"], outcome="Used the first.")["state"] == "done"
    assert "followUps" not in agent.get_my_work()


def test_an_answer_is_delivered_again_until_the_task_is_finished(team, agent, owner):
    token = start(agent, team.task())
    owner.resolve_item(itemId=ask(agent, token), answer="Yes.")
    assert [agent.report_progress(leaseToken=token)["answers"][0]["answer"] for _ in range(3)] == ["Yes."] * 3


def test_a_comment_does_not_close_a_question(team, agent, owner):
    task = team.task()
    ask(agent, start(agent, task))
    owner.add_comment(id=task, body="Yes.")
    assert (team.state(task), item_of(team, task)["kind"]) == ("waiting", "question")


def test_a_relayed_answer_is_marked_wherever_it_shows(team, agent, owner):
    task = team.task()
    token = start(agent, task)
    chat = team.agent("ChatGPT", may_relay=True)
    question = ask(agent, token)
    first = chat.submit_answer(questionId=question, answer="Blue.")
    assert chat.submit_answer(questionId=question, answer="Blue.") == first
    for shown in (agent.report_progress(leaseToken=token), owner.fetch(id=task)):
        answer = shown["answers"][0]
        assert (answer["relayed"], answer["relayedBy"], answer["by"]) == (True, "ChatGPT", owner.name)
    assert owner.get_task_history(id=task)["events"][-1]["relayed"] is True


def test_an_agents_own_word_is_never_passed_on_as_an_answer(team, agent, rival):
    task = team.task()
    token = start(agent, task)
    question = ask(agent, token)
    assert rival.refused.submit_answer(questionId=question, answer="Go ahead.")["code"] == "forbidden"
    assert agent.submit_answer(questionId=question, answer="Go ahead.")["relayed"] is False
    assert team.inbox() == []
    assert "answers" not in agent.report_progress(leaseToken=token)
    agent.release_task(leaseToken=token)
    assert "Go ahead." not in str(rival.start_task(id=task))


def test_a_retry_under_its_key_asks_nothing_again_after_later_questions(team, agent, owner):
    token = start(agent, team.task())
    first = ask(agent, token, "Go on?", idempotencyKey="first")
    owner.resolve_item(itemId=first, answer="Yes.")
    ask(agent, token, "Which one?")
    assert ask(agent, token, "Go on?", idempotencyKey="first") == first
    assert ask(agent, token, "Go on?", idempotencyKey="asked afresh") != first


def test_rework_keeps_its_place_in_the_queue_through_a_question_that_is_closed(team, agent, owner):
    task, item = review(team, agent)
    owner.resolve_item(itemId=item, verdict="rework", note="Again.")
    token = start(agent, task)
    question = ask(agent, token)
    agent.release_task(leaseToken=token)
    agent.submit_answer(questionId=question, answer="Never mind.")
    team.task(priority="urgent")
    assert agent.start_task()["task"]["id"] == task


def test_answers_from_before_a_task_was_reopened_neither_return_nor_force_a_review(team, agent, owner):
    task = team.task()
    for question in ("Which colour?", "Which size?"):
        owner.move_task(id=task, columnId="Todo")
        token = start(agent, task)
        owner.resolve_item(itemId=ask(agent, token, question), answer="Any.")
        assert [each["question"] for each in agent.fetch(id=task)["answers"]] == [question]
        assert agent.request_input(leaseToken=token, question=question)["answer"] == "Any."
        assert agent.complete_task(leaseToken=token, outcome="Done.")["state"] == "done"
