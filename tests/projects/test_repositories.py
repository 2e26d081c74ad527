import pytest

SITE, API = "https://git.example.com/acme/site", "git@git.example.com:acme/api.git"


def started(agent, **filters):
    """The ids of all the tasks that the agent is handed, in order."""
    ids = []
    while (reply := agent.attempt("start_task", **filters))["ok"]:
        ids.append(reply["task"]["id"])
    return ids


@pytest.mark.parametrize("repo", [SITE, API])
@pytest.mark.parametrize("made_first", [False, True])
def test_another_agents_project_changes_nothing_for_this_agent(team, owner, agent, repo, made_first):
    other = team.agent("Other")
    if made_first:
        other.create_project(name="Scratch")
    site = owner.create_project(name="Site", repo=SITE)["project"]["id"]
    if made_first:
        other.update_project(projectId="Scratch", repo=repo)
    else:
        other.create_project(name="Scratch", repo=repo)
    first, second = team.task(projectId=SITE), team.task(projectId=SITE)
    assert agent.fetch(id=first)["projectId"] == site
    assert [task["id"] for task in agent.get_my_work(projectId=SITE)["ready"]] == [first, second]
    assert agent.start_task(projectId=SITE)["task"]["id"] == first
    assert agent.start_task()["task"]["id"] == second


def test_a_bare_start_is_not_handed_the_repository_that_another_agent_added(team, owner, agent):
    owner.create_project(name="Site", repo=SITE)
    team.agent("Other").create_project(name="API", repo=API)
    theirs, ours = team.task(projectId="API"), team.task(projectId="Site")
    assert started(agent) == [ours]
    assert "projectId" in agent.refused.start_task()["hint"]
    assert started(agent, projectId=API) == [theirs]


def test_a_repositorys_address_takes_from_every_project_in_it(team, owner, agent):
    for name in ("Front", "Back"):
        owner.create_project(name=name, repo=SITE)
    front, back = team.task(projectId="Front"), team.task(projectId="Back", priority="high")
    assert started(agent, projectId=SITE) == [back, front]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"repos": ["https://example.com/fork", "ssh://git@git.example.com/acme/site.git"]}, ["T-2", "T-3", "T-4"]),
        ({"repos": []}, ["T-3", "T-4"]),
        ({}, ["T-3", "T-4"]),
        ({"repos": [SITE], "labels": ["bug"]}, ["T-2", "T-4"]),
        ({"repos": [SITE], "projectId": "API"}, ["T-1"]),
    ],
)
def test_a_checkout_takes_its_own_repositorys_tasks_and_those_of_none(team, owner, agent, filters, expected):
    for name, repo in [("API", API), ("Site", SITE), ("Notes", None)]:
        owner.create_project(name=name, repo=repo)
    for project, labels in [("API", ["bug"]), ("Site", ["bug"]), ("Notes", []), (None, ["bug"])]:
        team.task(projectId=project, labels=labels)
    assert started(agent, **filters) == expected
