from datetime import UTC, datetime

from app.change import change
from tests.steps import start


def test_it_shows_what_this_connection_holds_but_never_a_token(team, agent, rival):
    mine, theirs, ready = team.task(), team.task(), team.task()
    token = start(agent, mine)
    start(rival, theirs)
    agent.report_progress(leaseToken=token, note="Half way.", branch="work/one")
    work = agent.get_my_work()
    assert [(run["id"], run["branch"], run["lastNote"]) for run in work["holding"]] == [(mine, "work/one", "Half way.")]
    assert ([task["id"] for task in work["ready"]], work["canStart"]) == ([ready], True)
    assert "lt_" not in str(work)


def test_due_dates_follow_the_workspaces_day_across_a_clock_change(team, agent, clock):
    with change(team.dibs) as c:
        c.defer("UPDATE workspaces SET time_zone = 'America/Los_Angeles' WHERE id = %(ws)s")
    dated = team.task(dueAt="2031-03-09")
    timed = team.task(dueAt="2031-03-09T12:00")
    assert [agent.fetch(id=task)["dueAt"] for task in (dated, timed)] == ["2031-03-09", "2031-03-09T19:00:00.000Z"]

    def due():
        work = agent.get_my_work()
        return [[task["id"] for task in work.get(name, [])] for name in ("overdue", "dueSoon")]

    clock.set(datetime(2031, 3, 10, 6, 59, tzinfo=UTC))
    assert due() == [[timed], [dated]]
    clock.advance(minutes=2)
    assert due() == [[timed, dated], []]
