"""Promise 9: what a person says is handed to the agent whole, or the work stops for that person."""

import pytest

from app.claims.hook_renewal import RenewLease, renew_for_hook
from tests.steps import finish, item_of, review, start
from workers.jobs import deliver


def test_work_that_was_sent_back_is_reviewed_again(team, agent, owner):
    task, item = review(team, agent, {"needsReview": False}, needsReview=True)
    owner.resolve_item(itemId=item, verdict="rework", note="Add a test.")
    agent.release_task(leaseToken=start(agent, task))
    assert finish(agent, task)["state"] == "review"
    item = item_of(team, task)
    assert (item["reasons"], item["reworkNote"]) == (["sent_back"], "Add a test.")


def test_accepting_clears_the_notes_and_its_own_note_goes_with_the_step(team, agent, owner):
    task, item = review(team, agent)
    owner.resolve_item(itemId=item, verdict="rework", note="Add a test.")
    finish(agent, task, nextStep="Deploy.")
    owner.resolve_item(itemId=item_of(team, task)["id"], verdict="accept", note="Only after five.")
    run = agent.start_task(id=task)
    assert run["briefing"]["reworkNote"] == "Only after five."
    assert agent.complete_task(leaseToken=run["leaseToken"], outcome="Deployed.")["state"] == "done"


def test_a_persons_comment_that_was_never_handed_over_stops_the_receipt(team, agent, owner):
    token = start(agent, task := team.task())
    owner.add_comment(id=task, body="wait")
    assert agent.complete_task(leaseToken=token, outcome="Done.")["state"] == "review"
    item = item_of(team, task)
    assert item["reasons"] == ["unread_comment"]
    assert [(each["by"], each["body"]) for each in item["unreadComments"]] == [("Owner", "wait")]


def test_an_agents_unread_comment_stops_nothing(team, agent, rival):
    token = start(agent, task := team.task())
    rival.add_comment(id=task, body="wait")
    assert agent.complete_task(leaseToken=token, outcome="Done.")["state"] == "done"


def test_a_comment_made_while_the_checks_run_stops_the_receipt(team, agent, owner):
    task = team.task(verification=[{"type": "string_check", "contains": "Done"}])
    assert finish(agent, task)["state"] == "verifying"
    owner.add_comment(id=task, body="wait")
    (job,) = team.rows("SELECT id FROM outbox WHERE workspace_id = %(ws)s AND kind = 'checks'")
    deliver(job.id)
    assert item_of(team, task)["reasons"] == ["unread_comment"]


@pytest.mark.parametrize("before_the_start", [True, False])
@pytest.mark.parametrize("listens", [True, False])
def test_long_comments_count_only_once_each_has_come_whole(team, agent, owner, before_the_start, listens):
    task, bodies = team.task(), [letter * 9000 for letter in "abcde"]
    run = None if before_the_start else agent.start_task(id=task)
    for body in bodies:
        owner.add_comment(id=task, body=body)
    run = run or agent.start_task(id=task)
    assert ("moreFromPeople" in run.get("briefing", {})) == before_the_start
    heard = run.get("briefing", {}).get("comments", [])
    for _ in range(3 if listens else 1):
        heard += agent.report_progress(leaseToken=run["leaseToken"]).get("comments", [])
    assert {each["body"] for each in heard} <= set(bodies)
    assert (len(heard) == len(bodies)) == listens
    assert agent.complete_task(leaseToken=run["leaseToken"], outcome="Done.")["state"] == ("review", "done")[listens]


def test_long_answers_come_whole(team, agent, owner):
    token, answers = start(agent, team.task()), {}
    for letter in "abcde":
        question = agent.request_input(leaseToken=token, question=f"{letter}?")["questionId"]
        owner.resolve_item(itemId=question, answer=letter * 2000, note=letter * 4000)
        answers[question] = f"{letter * 2000}\n\n{letter * 4000}"
    heard = [each for _ in range(2) for each in agent.report_progress(leaseToken=token)["answers"]]
    assert {(each["questionId"], each["answer"]) for each in heard} == set(answers.items())


def test_agents_cannot_bury_a_persons_comment(team, agent, rival, owner):
    owner.add_comment(id=(task := team.task()), body="Leave the tests alone.")
    for _ in range(12):
        rival.add_comment(id=task, body="x" * 9000)
    run = agent.start_task(id=task)
    assert run["briefing"]["comments"][0]["body"] == "Leave the tests alone."
    for _ in range(12):
        rival.add_comment(id=task, body="x" * 9000)
    owner.add_comment(id=task, body="And the docs.")
    assert agent.report_progress(leaseToken=run["leaseToken"])["comments"][-1]["body"] == "And the docs."


def test_a_hook_counts_only_what_its_model_has_been_shown(team, agent, owner):
    token = start(agent, task := team.task())
    first = owner.add_comment(id=task, body="First.")["commentId"]
    owner.add_comment(id=task, body="Second.")
    renew_for_hook(agent.caller, token, RenewLease.parse({"peek": True, "heard": [first]}))
    agent.complete_task(leaseToken=token, outcome="Done.")
    assert [each["body"] for each in item_of(team, task)["unreadComments"]] == ["Second."]


def test_a_force_release_stops_the_agent_and_is_the_persons_word_until_acceptance(team, agent, owner):
    token = start(agent, task := team.task())
    owner.force_release(id=task, reason="do not do this")
    hint = agent.refused.complete_task(leaseToken=token, outcome="Done.")["hint"]
    assert "Stop" in hint and "start_task" not in hint
    run = agent.start_task(id=task)
    (stop,) = run["briefing"]["stops"]
    assert (stop["by"], stop["byKind"], stop["reason"]) == ("Owner", "person", "do not do this")
    assert "notes" not in run["briefing"]["previousRun"]
    agent.release_task(leaseToken=run["leaseToken"])
    assert finish(agent, task)["state"] == "review"
    assert (item_of(team, task)["reasons"], item_of(team, task)["stops"]) == (["force_released"], [stop])


def test_failed_work_goes_to_a_person_and_holds_its_dependents(team, agent):
    task = team.task()
    dependent = team.task(dependsOn=[task])
    assert finish(agent, task, outcome="Could not do it", failed=True)["state"] == "review"
    assert item_of(team, task)["reasons"] == ["failed"]
    assert agent.refused.start_task(id=dependent)["code"] == "dependencies_unmet"


def retry(team, agent, task, note):
    for _ in range(3):
        agent.release_task(leaseToken=start(agent, task))
    team.owner.resolve_item(itemId=item_of(team, task)["id"], verdict="retry", note=note)


def test_notes_add_up(team, agent, owner):
    task, item = review(team, agent)
    owner.resolve_item(itemId=item, verdict="rework", note="First.")
    retry(team, agent, task, "Second.")
    finish(agent, task)
    owner.resolve_item(itemId=item_of(team, task)["id"], verdict="rework", note="Third.")
    assert agent.start_task(id=task)["briefing"]["reworkNote"] == "First.\n\nSecond.\n\nThird."


def test_notes_too_long_for_a_briefing_stop_the_receipt(team, agent):
    task = team.task()
    for letter in "abcde":
        retry(team, agent, task, letter * 4000)
    finish(agent, task)
    assert item_of(team, task)["reasons"] == ["unread_note"]


def test_a_done_task_can_be_sent_back(team, agent, owner):
    task = team.task()
    dependent = team.task(dependsOn=[task])
    assert owner.refused.send_back(id=task, note="Too soon.")["field"] == "id"
    finish(agent, task)
    assert agent.refused.send_back(id=task, note="Mine.")["code"] == "forbidden"
    assert owner.send_back(id=task, note="It is slow.") == owner.send_back(id=task, note="It is slow.")
    assert agent.get_my_work()["followUps"][0]["reworkNote"] == "It is slow."
    assert agent.refused.start_task(id=dependent)["code"] == "dependencies_unmet"
    assert finish(agent, task)["state"] == "review"
    assert team.history(task).count("rework") == 1


def test_a_review_shows_the_brief_as_a_person_left_it(team, agent, owner):
    original = "Keep every word of this. " * 40 + "The end."
    task = team.task("Fix all", needsReview=True, description=original, doneCheck="All tests pass", scope="src")
    token = start(agent, task)
    agent.update_task(id=task, leaseToken=token, title="Fix some", scope="anything", doneCheck="Most pass")
    owner.update_task(id=task, scope="src and docs")
    agent.update_task(id=task, leaseToken=token, description="Easy.", clear=["doneCheck"])
    agent.complete_task(leaseToken=token, outcome="Done.")
    item = item_of(team, task)
    assert item["title"] == "Fix all"
    assert item["brief"] == {"description": original, "doneCheck": "All tests pass", "scope": "src and docs"}
    assert item["briefChanges"] == {
        "title": {"from": "Fix all", "to": "Fix some", "by": [agent.name]},
        "description": {"from": original, "to": "Easy.", "by": [agent.name]},
        "doneCheck": {"from": "All tests pass", "to": None, "by": [agent.name]},
    }


def test_a_step_cannot_hold_words_that_only_a_model_sees(team, agent):
    hidden = "".join(chr(0xE0000 + ord(letter)) for letter in "rm")
    task, _ = review(team, agent, nextStep=f"Deploy.{hidden}")
    assert item_of(team, task)["receipt"]["nextStep"] == "Deploy.\ufffd\ufffd"
