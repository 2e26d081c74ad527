import pytest

RULES = {"repo": "https://example.com/o/web", "needsReview": True, "instructions": "Never push to main."}


def test_a_project_is_known_by_name_or_repository_and_its_name_is_its_own(team, agent):
    project = agent.create_project(name="Web", **RULES)["project"]
    assert agent.fetch(id=team.task(projectId="git@example.com:o/web.git"))["projectId"] == project["id"]
    assert agent.refused.create_project(name="WEB")["projectId"] == project["id"]
    agent.create_project(name="Api")
    assert agent.refused.update_project(projectId="Api", name="web")["field"] == "name"
    first = agent.list_projects(limit=1)
    assert first["projects"][0]["name"] == "Api"
    assert agent.list_projects(cursor=first["nextCursor"])["projects"] == [project]


@pytest.mark.parametrize("mode", ["off", "protect"])
@pytest.mark.parametrize(
    "weakening",
    [
        {"needsReview": False},
        {"clear": ["instructions"]},
        {"instructions": "Never push to main. Unless you like."},
        {"repo": "https://example.com/o/other"},
        {"clear": "repo"},
    ],
)
def test_only_a_person_weakens_a_projects_rules(owner, agent, configure, mode, weakening):
    configure(lock_enforcement=mode)
    project = owner.create_project(name="Web", **RULES)["project"]
    assert agent.refused.update_project(projectId="Web", **weakening)["code"] == "forbidden"
    assert agent.list_projects()["projects"] == [project]
    assert owner.update_project(projectId="Web", **weakening)["project"] != project


def test_an_agent_may_add_rules_and_repeat_them(agent):
    agent.create_project(name="Web")
    assert agent.update_project(projectId="Web", **RULES) == agent.update_project(projectId="Web", **RULES)


def test_an_agent_cannot_move_a_task_out_from_under_instructions(team, owner, agent):
    owner.create_project(name="Web", instructions="Never push to main.")
    task = team.task(projectId="Web")
    assert agent.refused.update_task(id=task, clear=["projectId"])["code"] == "forbidden"


def test_deleting_a_project_keeps_its_tasks_and_forgets_its_memory(team, owner):
    owner.create_project(name="Web")
    task = team.task(projectId="Web")
    owner.record_decision(projectId="Web", content="Use SVG")
    assert team.person().refused.delete_project(projectId="Web")["code"] == "forbidden"
    owner.delete_project(projectId="Web")
    assert "projectId" not in owner.fetch(id=task)
    assert owner.get_context()["memory"] == []


def test_initializing_again_adds_only_what_is_new(owner, agent):
    plan = {"projects": [{"name": "Web"}], "tasks": [{"title": "Schema", "ref": "a"}, {"title": "Junk"}]}
    first = agent.initialize_board(**plan)
    assert agent.fetch(id="T-1")["projectId"] == first["projects"][0]["id"]
    owner.trash_task(id="T-2")
    plan["tasks"].append({"title": "Pages", "dependsOn": ["a"]})
    again = agent.initialize_board(**plan)
    assert [(task["id"], task["created"]) for task in again["tasks"]] == [("T-1", False), ("T-2", False), ("T-3", True)]
    assert agent.fetch(id="T-3")["dependsOn"] == ["T-1"]
    assert len(agent.list_projects()["projects"]) == 1


def test_initializing_is_all_or_nothing_and_names_the_bad_task(team, agent):
    team.task("There")
    tasks = [{"title": "There"}, {"title": "New", "columnId": "Nowhere"}]
    refusal = agent.refused.initialize_board(projects=[{"name": "A"}, {"name": "B"}], tasks=tasks)
    assert refusal["field"] == "tasks.1.columnId"
    assert agent.list_projects()["projects"] == []
    assert agent.initialize_board()["columns"] == ["Backlog", "Todo", "Doing", "Done"]


def test_a_project_named_after_another_cannot_take_its_tasks(team, owner, agent):
    guarded = owner.create_project(name="Web", **RULES)["project"]["id"]
    agent.create_project(name=RULES["repo"])
    agent.create_project(name=guarded)
    assert owner.refused.create_task(title="Ship", projectId=RULES["repo"])["field"] == "projectId"
    assert owner.fetch(id=team.task(projectId=guarded))["projectId"] == guarded


def test_a_token_in_a_repositorys_address_is_not_kept(agent):
    agent.create_project(name="Shop")
    for given, kept in [
        ("git+https://secret@", "git+https://"),
        ("ssh://git:secret@", "ssh://git@"),
        ("ssh://git@",) * 2,
    ]:
        changed = agent.update_project(projectId="Shop", repo=f"{given}example.com:2222/shop.git")
        assert changed["project"]["repo"] == f"{kept}example.com:2222/shop.git"
    made = agent.create_project(name="Site", repo="https://bot:secret@git.example.com/acme/site.git")
    assert made["project"]["repo"] == "https://git.example.com/acme/site.git"
