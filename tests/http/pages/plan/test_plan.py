import random
import re

from playwright.sync_api import expect

from app.http.pages.plan.layout import MAX_LANES, holding_up, in_order, margins
from tests.http.pages.pages import Plain, opened
from tests.steps import ask, finish, start


def waits_for(needs, waiting, task):
    direct = set(needs[task]) if task in waiting else set()
    return direct.union(*(waits_for(needs, waiting, each) for each in direct))


def test_any_plan_is_drawn_in_order_with_each_link_drawn_or_counted():
    chance = random.Random(1)
    for _ in range(200):
        tasks = chance.sample(range(1, 99), chance.randint(1, 20))
        needs = {task: chance.sample(tasks[:at], min(at, chance.randint(0, 3))) for at, task in enumerate(tasks)}
        order, lanes = in_order(needs), {}
        for task, margin in zip(order, margins(order, needs), strict=True):
            assert all(order.index(each) < order.index(task) for each in needs[task])
            assert len(margin.arriving) + margin.undrawn == len(needs[task]) and margin.lane <= MAX_LANES
            assert all(lanes[line.lane] == line.task for line in margin.arriving + margin.passing)
            lanes = {line.lane: line.task for line in margin.passing}
            assert margin.lane not in lanes
            lanes |= {margin.lane: task} if margin.goes_on else {}
        assert not lanes
        done = set(order[: chance.randint(0, 5)])
        waiting = set(tasks) - done
        firsts = [task for task in waiting if set(needs[task]) <= done]
        behind = {first: sum(first in waits_for(needs, waiting, task) for task in tasks) for first in firsts}
        assert holding_up(order, needs, done, waiting) == {task: count for task, count in behind.items() if count}


def test_a_parents_page_says_what_holds_up_the_rest(new_page, server, team, owner, agent, rival, shots, accessible):
    parent, keys = team.task("Take card payments"), team.task("Get the provider's keys", columnId="Backlog")

    def step(title, *needs):
        return team.task(title, parentId=parent, dependsOn=list(needs))

    schema = step("Add the payments table")
    api, form = step("Charge a card through the API", schema), step("Build the checkout form", schema)
    refunds, hooks = step("Refund a charge", api), step("Handle the provider's webhooks, with retries", api, keys)
    step("Write the help page")
    last = step("Test the whole flow", form, refunds, hooks)
    finish(agent, schema)
    ask(agent, start(agent, api))
    start(rival, form)
    page = opened(new_page, server, owner, f"/tasks/{parent}", phone=True)
    expect(page.locator(".plan-summary")).to_contain_text(f"{api} holds up 3 subtasks.")
    expect(page.locator(f"#plan-{api}")).to_contain_text(
        re.compile(rf"Waiting\s+Holds up 3\s*{agent.name}\s*after {schema}")
    )
    expect(page.locator(f"#plan-{keys}")).to_contain_text("Outside this plan")
    expect(page.locator(f"#plan-{last} path")).to_have_count(3)
    shots(page, "plan")
    accessible(page)


def test_a_large_plan_says_what_it_leaves_out(server, team, owner):
    parent, first = team.task(), team.task()
    owner.update_task(id=first, parentId=parent)
    for _ in range(3):
        owner.bulk_create_tasks(tasks=[{"title": "Step", "parentId": parent, "dependsOn": [first]}] * 50)
    page = Plain(server, owner).get(f"/tasks/{parent}").text
    assert (page.count('id="plan-T'), "Holds up 150" in page, "Not shown: 51 unfinished" in page) == (100, True, True)
    assert Plain(server, owner).get(f"/tasks/{parent}?rows=200").text.count('id="plan-T') == 151
