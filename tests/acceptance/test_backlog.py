"""Three agent processes and a person drain a real backlog."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

import requests
from playwright.sync_api import expect

from tests.gunicorn import ROOT


def follow(url, owner, events, until):
    """Extends `events` from the workspace's history until one satisfies `until`."""
    while not any(map(until, events)):
        query = {"after": events[-1]["seq"] if events else 0, "limit": 200, "waitSeconds": 50}
        more = requests.get(f"{url}/api/v1/events", query, headers=owner.headers).json()["events"]
        assert more, "Nothing is happening."
        events += more


def test_a_real_backlog_is_drained_in_order_with_nothing_done_twice(team, owner, server, exports, clock, new_page):
    rows = [json.loads(line) for line in (exports / "beads" / "pytest-stochastic.jsonl").read_text().splitlines()]
    needs = {row["id"]: [link["depends_on_id"] for link in row.get("dependencies", [])] for row in rows}
    tasks = [
        {"ref": row["id"], "title": row["title"], "description": row.get("description"), "dependsOn": needs[row["id"]]}
        | {"columnId": "Todo"}
        for row in rows
    ]
    hangs, asks, proposes = [task for task in tasks if not task["dependsOn"]][5:8]
    hangs["labels"], asks["labels"], proposes["needsReview"] = ["hangs"], ["asks"], True
    ids = {task["ref"]: task["id"] for task in owner.bulk_create_tasks(tasks=tasks)["tasks"]}
    hangs, asks, proposes = (ids[task["ref"]] for task in (hangs, asks, proposes))
    assert (len(ids), sum(map(len, needs.values()))) == (62, 32)

    command = [sys.executable, "-m", "tests.acceptance.scripted_agent", server.url]
    agents = [
        subprocess.Popen([*command, team.agent(f"Agent {number}").token], cwd=ROOT, stdout=subprocess.PIPE)
        for number in range(3)
    ]
    events = []
    with ThreadPoolExecutor() as pool:
        try:
            lines = {pool.submit(agent.stdout.readline): agent for agent in agents}
            lines[next(as_completed(lines, 120))].kill()

            # With one agent dead and one waiting on its question, the third runs out of work.
            follow(server.url, owner, events, lambda event: event["type"] == "asked")
            follow(server.url, owner, events, lambda event: event.get("state") == "review")
            items = {item["taskId"]: item["id"] for item in team.inbox()}
            phone = owner.sign_in(new_page(phone=True), server)
            phone.goto(f"{server.url}/inbox/{items[asks]}")
            phone.get_by_role("button", name="Bernstein").click()
            expect(phone.get_by_text("Publish the release.")).to_be_visible()
            phone.get_by_role("button", name="Accept and approve this step").click()

            def finished(ref):
                return lambda event: event.get("taskId") == ref and event.get("state") == "done"

            # The dead agent's lease runs out only once the living hold none.
            held_up = {hangs}
            for _ in ids:
                held_up |= {ids[ref] for ref in ids if held_up & {ids[each] for each in needs[ref]}}
            follow(server.url, owner, events, lambda event: event["type"] == "accepted")
            for task in set(ids.values()) - held_up:
                follow(server.url, owner, events, finished(task))
            clock.advance(minutes=21)
            for task in held_up:
                follow(server.url, owner, events, finished(task))
        finally:
            for agent in agents:
                agent.kill()
                agent.wait()

    def of(task, kind):
        return [event for event in events if event.get("taskId") == task and event["type"] == kind]

    for ref, task in ids.items():
        assert len(of(task, "completed")) == (2 if task == proposes else 1)
        assert len(of(task, "started")) == (2 if task in (hangs, proposes) else 1)
        assert all(of(ids[each], "completed")[-1]["seq"] < of(task, "started")[0]["seq"] for each in needs[ref])
    assert of(hangs, "expired")[0]["holder"] != of(hangs, "completed")[0]["actor"]
    assert owner.fetch(id=asks)["receipt"]["outcome"] == "Used Bernstein."
    assert owner.fetch(id=proposes)["receipt"]["outcome"] == "Did: Publish the release."
