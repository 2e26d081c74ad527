from app.change import change
from app.memory.rules import remember


def briefed(agent, task):
    return [memory["content"] for memory in agent.start_task(id=task).get("briefing", {}).get("memory", [])]


def learn(team, agent, learnings, **fields):
    token = agent.start_task(id=team.task(**fields))["leaseToken"]
    agent.complete_task(leaseToken=token, outcome="Done", learnings=learnings)


def test_a_briefing_has_learnings_that_share_stems_but_not_small_words(team, agent):
    learn(team, agent, ["Run the migrations twice", "The logo is in the shared drive", "登录需要验证码"])
    assert briefed(agent, team.task("Migrating the users")) == ["Run the migrations twice"]
    assert briefed(agent, team.task("It is in the")) == []
    assert briefed(agent, team.task("修复登录")) == ["登录需要验证码"]


def test_a_learning_that_comes_twice_is_kept_once(team, agent):
    for _ in range(2):
        learn(team, agent, ["Set TZ first"])
    assert len(agent.get_context()["memory"]) == 1


def test_decisions_reach_the_briefings_of_their_own_project(team, owner, agent):
    for name in ("Web", "Api"):
        owner.create_project(name=name)
        agent.record_decision(content=f"Only {name} does this", projectId=name)
    agent.record_decision(content="Everyone uses tabs")
    assert briefed(agent, team.task("Unrelated", projectId="Web")) == ["Everyone uses tabs", "Only Web does this"]
    assert briefed(agent, team.task("Web and Api")) == ["Everyone uses tabs"]


def test_context_puts_the_most_relevant_first(team, agent):
    best = {"trigger": "deploying the database", "content": "Take a backup"}
    learn(team, agent, [{"content": "The database is Postgres"}, best, {"content": "Cats are fine"}])
    contents = [memory["content"] for memory in agent.get_context(query="deploy a database")["memory"]]
    assert contents == ["Take a backup", "The database is Postgres"]
    first = agent.get_context(limit=2)
    assert len(first["memory"]) + len(agent.get_context(cursor=first["nextCursor"])["memory"]) == 3


def test_a_decision_takes_its_tasks_project_and_is_kept_once(team, owner, agent):
    project = owner.create_project(name="Web", instructions="Be brief")["project"]
    task = team.task(projectId="Web")
    first = agent.record_decision(id=task, content="Use SVG")
    assert first == agent.record_decision(id=task, content="Use SVG")
    assert first["projectId"] == project["id"]
    assert team.history(task) == ["created", "decided"]
    assert agent.get_context(id=task)["project"]["instructions"] == "Be brief"


def test_only_a_person_rewords_or_forgets(owner, agent):
    memory = agent.record_decision(content="Use npm")["memoryId"]
    assert agent.refused.forget_memory(memoryId=memory)["code"] == "forbidden"
    owner.update_memory(memoryId=memory, content="Use yarn")
    assert [len(agent.get_context(query=word)["memory"]) for word in ("npm", "yarn")] == [0, 1]
    owner.forget_memory(memoryId=memory)
    assert agent.get_context()["memory"] == agent.search(query="yarn")["results"] == []


def test_a_briefing_finds_an_old_memory_by_the_tasks_title_behind_hundreds_of_newer_ones(team, agent):
    with change(team.dibs) as c:
        remember(c, "learning", "Migrations need a lock timeout.", trigger=None, project_id=None, task=None)
    with change(team.dibs) as c:
        for n in range(250):
            remember(c, "learning", f"Lesson {n} about the cache.", trigger=None, project_id=None, task=None)
    briefing = agent.start_task(id=team.task("Write the migration"))["briefing"]
    assert [memory["content"] for memory in briefing["memory"]] == ["Migrations need a lock timeout."]


def decide(team, contents):
    with change(team.dibs) as c:
        for content in contents:
            remember(c, "decision", content, trigger=None, project_id=None, task=None)


def test_the_memory_with_most_of_the_title_leads_a_briefing_though_each_word_has_many_newer(team, agent):
    decide(team, ["Invoice migration: never run it without a backup"])
    decide(team, [f"{word} style number{n}" for word in ("Invoice", "Migration") for n in range(150)])
    assert briefed(agent, team.task("Invoice migration"))[0] == "Invoice migration: never run it without a backup"


def test_a_rare_word_counts_for_more_than_a_common_one(team, agent):
    decide(team, ["Mind the zeppelin"])
    decide(team, [f"Invoice style number{n}" for n in range(10)])
    assert briefed(agent, team.task("Invoice the zeppelin"))[0] == "Mind the zeppelin"


def test_a_tasks_context_says_when_older_memories_were_not_weighed(team, agent):
    task = team.task("Invoice")
    decide(team, [f"Invoice number{n}" for n in range(10)])
    assert "cut" not in agent.get_context(id=task)
    decide(team, [f"Invoice number{n}" for n in range(210)])
    assert "Send a query" in agent.get_context(id=task, cursor="190")["cut"]
    assert len(agent.get_context(query="invoice", cursor="190")["memory"]) == 20
