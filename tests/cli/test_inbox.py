def hand_in(agent, task, **receipt):
    lease = agent.start_task(id=task)["leaseToken"]
    agent.complete_task(leaseToken=lease, outcome="The fix is in.", needsReview=True, **receipt)


def test_a_person_answers_and_reviews_by_task_id(dibs, team, owner, agent):
    asking, good, poor = team.task("Asking"), team.task("Good"), team.task("Poor")
    lease = agent.start_task(id=asking)["leaseToken"]
    agent.request_input(leaseToken=lease, question="Which region?", options=["EU", "US"])
    hand_in(agent, good)
    hand_in(agent, poor, notDone=["The tests"])
    listed = dibs("inbox", by=owner)
    assert all(text in listed for text in ("Which region?", "- US", "The fix is in.", "- The tests"))
    dibs("answer", asking, "EU", by=owner)
    dibs("accept", good, by=owner)
    dibs("rework", poor, "Add the tests", by=owner)
    assert agent.report_progress(leaseToken=lease)["answers"][0]["answer"] == "EU"
    assert (team.state(good), owner.fetch(id=poor)["reworkNote"]) == ("done", "Add the tests")
    assert dibs("inbox", by=owner) == "Nothing is waiting for you.\n"


def test_a_step_is_approved_only_through_the_item_that_shows_it(dibs, team, owner, agent):
    hand_in(agent, task := team.task(), nextStep="Deploy to production")
    assert "Deploy to production" in dibs("accept", task, by=owner, code=1)
    assert team.state(task) == "review"
    assert "Approved: Deploy to production" in dibs("accept", team.inbox()[0]["id"], by=owner)


def test_an_answer_is_never_given_to_a_guessed_question(dibs, team, owner, agent):
    lease = agent.start_task(id=team.task())["leaseToken"]
    for question in ("Delete it?", "Keep it?"):
        agent.request_input(leaseToken=lease, question=question)
    assert "several open questions" in dibs("answer", "T-1", "Yes", by=owner, code=1)
    assert len(team.inbox()) == 2
