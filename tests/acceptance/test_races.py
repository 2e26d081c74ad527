"""Races through a real gunicorn with two workers."""

import json
from collections import Counter
from http.client import HTTPConnection
from threading import Barrier

import pytest

from tests.steps import at_once


def starter(server, agent):
    connection = HTTPConnection(server.url.removeprefix("http://"))

    def start(**arguments):
        call = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "start_task", "arguments": arguments},
        }
        connection.request("POST", "/api/mcp", json.dumps(call).encode(), agent.headers)
        return json.loads(json.load(connection.getresponse())["result"]["content"][0]["text"])

    return start


def test_64_racers_have_one_winner_in_each_of_200_rounds(team, server, owner):
    tasks = [
        task["id"] for task in owner.bulk_create_tasks(tasks=[{"title": "Prize", "columnId": "Todo"}] * 200)["tasks"]
    ]
    connections = [team.agent(f"Racer {number}") for number in range(16)]
    each_round = Barrier(64, timeout=120)

    def race(agent):
        start = starter(server, agent)
        return [(each_round.wait(), start(id=task).get("code", "won"))[1] for task in tasks]

    for outcomes in zip(*at_once(race, connections * 4), strict=True):
        assert Counter(outcomes) == {"won": 1, "already_claimed": 63}


def test_racers_for_the_next_task_never_share_one(team, server, agent):
    tasks = [team.task() for _ in range(10)]
    replies = at_once(lambda _: starter(server, agent)(), range(32))
    assert sorted(reply["task"]["id"] for reply in replies if reply["ok"]) == sorted(tasks)


@pytest.mark.parametrize("by_id", [True, False])
def test_twenty_racing_starts_on_tasks_that_need_review_get_five(team, server, agent, by_id):
    tasks = [team.task(needsReview=True) for _ in range(20)]
    replies = at_once(lambda task: starter(server, agent)(id=task if by_id else None), tasks)
    assert Counter(reply.get("code", "won") for reply in replies) == {"won": 5, "attention_queue_full": 15}
