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


def test_the_inbox_prints_all_of_a_long_item(dibs, team, owner, agent):
    step, artifacts = "Deploy. " * 40 + "Then drop the database.", [f"https://example.com/{n:0200}" for n in range(200)]
    hand_in(agent, task := team.task(), nextStep=step, artifacts=artifacts)
    listed = dibs("inbox", by=owner)
    assert all(text in listed for text in (step, *artifacts))
    assert step in dibs("accept", task, by=owner, code=1)


def test_text_that_looks_like_a_time_is_printed_as_written(dibs, team, owner, agent):
    options = ["2027-02-30T02:00:00Z", "2030-01-09T02:00:00Z", "2030-01-09T03:00:00Z"]
    lease = agent.start_task(id=team.task())["leaseToken"]
    agent.request_input(leaseToken=lease, question="2030-01-01T00:00:00Z", options=options)
    listed = dibs("inbox", by=owner)
    assert all(text in listed for text in ("2030-01-01T00:00:00Z", *options))


def test_failed_work_is_handed_in_as_such(dibs, team, owner, agent):
    lease = agent.start_task(id=team.task())["leaseToken"]
    assert dibs("complete", "Could not do it", "--failed", "--lease", lease) == "T-1 is now in review.\n"
    assert "Failed: yes" in dibs("inbox", by=owner)


def test_a_done_task_is_sent_back(dibs, team, owner, agent):
    agent.complete_task(leaseToken=agent.start_task(id=team.task())["leaseToken"], outcome="Done.")
    assert "dibs send-back" in dibs("rework", "T-1", "It is slow.", by=owner, code=1)
    assert dibs("send-back", "T-1", "It is slow.", by=owner) == "T-1 is now in todo.\n"
    assert "Rework note: It is slow." in dibs("start")
