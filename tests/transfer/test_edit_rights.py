import pytest

from tests.team import Team
from tests.transfer import samples
from tests.transfer.moving import count, counts, exported, imported, refused

OPEN = "ID,Title,Status,Priority\n1,Plan,Open,Low\n"


@pytest.mark.parametrize(
    ("mode", "finishing", "editing"),
    [
        ("off", ["updated"], ["updated"]),
        ("warn", ["warned", "updated"], ["warned", "updated"]),
        ("protect", ["refused"], ["updated"]),
        ("enforce", ["refused"], ["refused"]),
    ],
)
def test_an_agents_import_meets_the_lease_as_any_edit_does(configure, mode, finishing, editing):
    configure(lock_enforcement=mode)
    for old, new, history in [("Open", "Done", finishing), ("Open", "Cancelled", finishing), ("Low", "High", editing)]:
        team = Team()
        agent, newer, updated = team.agent(), OPEN.replace(old, new), int("updated" in history)
        imported(agent, OPEN)
        assert imported(agent, newer, dryRun=True)["updated"] == imported(agent, newer)["updated"] == updated
        assert team.history("T-1") == ["created", *history]
        assert imported(team.owner, newer)["updated"] == 1 - updated


def test_an_agent_brings_work_that_was_finished_elsewhere_unless_leases_are_enforced(team, agent, configure):
    imported(agent, "Title,Status\nPlan,Done\n")
    assert team.state("T-1") == "done"
    configure(lock_enforcement="warn")
    imported(agent, "Title,Status\nDraw,Done\n")
    assert count(team, "events", "type = 'warned'") == 1
    configure(lock_enforcement="enforce")
    assert refused(agent, "Title,Status\nBuild,Done\n").code == "lock_required"


def test_an_agents_export_puts_nothing_in_doing(team, owner):
    team.task(columnId="Doing")
    by_agent, by_person = Team(), Team()
    assert "it is in Todo" in imported(by_agent.agent(), exported(owner))["warnings"][0]
    imported(by_person.owner, exported(owner))
    assert (by_agent.owner.fetch(id="T-1")["column"], by_person.state("T-1")) == ("Todo", "doing")


def test_an_agent_cannot_archive_unfinished_work_by_moving_it_too(team, agent):
    imported(agent, "ID,Title,Status,Archived\n1,Plan,Open,no\n")
    report = imported(agent, "ID,Title,Status,Archived\n1,Plan,Open,yes\n", mapping={"Open": "Todo"})
    assert (counts(report), team.history("T-1")[-1]) == ((0, 0, 1), "refused")


def test_an_agent_gets_round_no_person_by_importing(team, owner, agent):
    assert refused(team.agent("Reader", "read"), samples.PLAIN).code == "forbidden"
    assert refused(agent, samples.PLAIN, mapping={"Todo": "Doing"}).code == "lock_required"
    imported(agent, samples.PLAIN)
    owner.update_task(id="T-1", needsReview=True)
    assert "only by complete_task" in imported(agent, samples.PLAIN.replace("In progress", "Done"))["warnings"][0]
    assert team.state("T-1") == "backlog"
    owner.create_project(name="Launch", needsReview=True)
    assert refused(agent, samples.LINEAR).code == refused(agent, samples.LINEAR, dryRun=True).code == "forbidden"


def test_an_agent_cannot_import_a_dropped_task_into_done(team, owner, agent):
    owner.create_project(name="Launch", needsReview=True)
    imported(owner, "Title,Status,Project\nPlan,Cancelled,Launch\n")
    assert counts(imported(agent, "Title,Status,Project\nPlan,Done,Launch\n")) == (0, 0, 1)
    assert team.state("T-1") == "dropped"
