import pytest


@pytest.fixture
def ask(team, agent):
    """Starts a new task and asks about it. Returns the item's id."""

    def asking(question="Which database?", *, by=agent, **more):
        team.owner.update_workspace(capItems=100, capMinutes=1000)
        run = by.start_task(id=team.task("Add billing"))
        return by.request_input(leaseToken=run["leaseToken"], question=question, **more)["questionId"]

    return asking


@pytest.fixture
def browser(push_service, owner):
    return push_service.browser().subscribe(owner)
